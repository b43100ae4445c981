"""All that a rule imports. docs/maintainers/built-in-rules.md explains it."""

from migrate.api.model import Absent, Symbol
from migrate.api.releases import Release, label, parse_release
from migrate.editing.draft import operand
from migrate.editing.edits import Edit
from migrate.rules.catalogue import last_word
from migrate.rules.matching.calls import handed_on
from migrate.rules.matching.defaults import Bound, Defaults, is_only_compared, keep_defaults
from migrate.rules.matching.statements import delete_call, free_name, is_unread, unpacking
from migrate.rules.matching.views import (
    NO_DATA,
    VIEW_WORDS,
    copied,
    has_no_views,
    is_indexed_store,
    spelling_of,
    unindexed,
    viewed,
)
from migrate.rules.model import LIBRARY, Proposal
from migrate.rules.site import AttributeSite, CallSite, MethodSite, NameSite, NodeSite, Site, attempt, brief
from migrate.semantics.answers import Owner, Uses, Values
from migrate.semantics.arguments import NOT_LITERAL, literal, same_literal, shape_of, written_items
from migrate.semantics.branches import are_alternatives, conditions, dominates, function_of, is_conditional
from migrate.semantics.classes import definer, has_unseen_base, heirs, library_bases, own_bases, relatives
from migrate.semantics.datasets import Column, Lineage, columns_of
from migrate.semantics.guards import asks_release, is_guarded
from migrate.semantics.lifetimes import Stage, stages
from migrate.semantics.model import Code
from migrate.semantics.names.origins import assigned_value, assignment_targets, import_name, self_class
from migrate.semantics.names.references import imports_behind, references
from migrate.semantics.names.scopes import mentions_within, reaching, reads, scope_of, variables
from migrate.semantics.numbers import has_float, is_negative, terms
from migrate.semantics.pipelines import Placement
from migrate.semantics.programs import Mode, calls_of, is_main
from migrate.semantics.runs import Run, calls_around, calls_in, has_jit, is_plain, reached, runs_of
from migrate.semantics.values import (
    ARRAY,
    BOOL,
    CELL,
    DATASET,
    DICT,
    FLOAT,
    IMAGE,
    INT,
    LIKELY,
    LIST,
    MODEL,
    NONE,
    NOT,
    NUMPY_FLOAT,
    OPTIMIZER,
    PARAMETER,
    STR,
    SURE,
    TENSOR,
    TUPLE,
    UNKNOWN,
    Certainty,
    Class,
)
from migrate.semantics.versions.operations import ORDERINGS, numbers_in
from migrate.semantics.versions.outcomes import known_on, outcome_on, patterns_in
from migrate.signature import positional_names
from migrate.source.module import FUNCTIONS, Module, Place, Reason, Unprovable, end_of, is_inside, start_of
from migrate.source.query import linked_query, query

__all__ = [
    "ARRAY",
    "BOOL",
    "CELL",
    "DATASET",
    "DICT",
    "FLOAT",
    "FUNCTIONS",
    "IMAGE",
    "INT",
    "LIBRARY",
    "LIKELY",
    "LIST",
    "MODEL",
    "NONE",
    "NOT",
    "NOT_LITERAL",
    "NO_DATA",
    "NUMPY_FLOAT",
    "OPTIMIZER",
    "ORDERINGS",
    "PARAMETER",
    "STR",
    "SURE",
    "TENSOR",
    "TUPLE",
    "UNKNOWN",
    "VIEW_WORDS",
    "Absent",
    "AttributeSite",
    "Bound",
    "CallSite",
    "Certainty",
    "Class",
    "Code",
    "Column",
    "Defaults",
    "Edit",
    "Lineage",
    "MethodSite",
    "Mode",
    "Module",
    "NameSite",
    "NodeSite",
    "Owner",
    "Place",
    "Placement",
    "Proposal",
    "Reason",
    "Release",
    "Run",
    "Site",
    "Stage",
    "Symbol",
    "Unprovable",
    "Uses",
    "Values",
    "are_alternatives",
    "asks_release",
    "assigned_value",
    "assignment_targets",
    "attempt",
    "brief",
    "calls_around",
    "calls_in",
    "calls_of",
    "columns_of",
    "conditions",
    "copied",
    "definer",
    "delete_call",
    "dominates",
    "end_of",
    "free_name",
    "function_of",
    "handed_on",
    "has_float",
    "has_jit",
    "has_no_views",
    "has_unseen_base",
    "heirs",
    "import_name",
    "imports_behind",
    "is_conditional",
    "is_guarded",
    "is_indexed_store",
    "is_inside",
    "is_main",
    "is_negative",
    "is_only_compared",
    "is_plain",
    "is_unread",
    "keep_defaults",
    "known_on",
    "label",
    "last_word",
    "library_bases",
    "linked_query",
    "literal",
    "mentions_within",
    "numbers_in",
    "operand",
    "outcome_on",
    "own_bases",
    "parse_release",
    "patterns_in",
    "positional_names",
    "query",
    "reached",
    "reaching",
    "reads",
    "references",
    "relatives",
    "runs_of",
    "same_literal",
    "scope_of",
    "self_class",
    "shape_of",
    "spelling_of",
    "stages",
    "start_of",
    "terms",
    "unindexed",
    "unpacking",
    "variables",
    "viewed",
    "written_items",
]
