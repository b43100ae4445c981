"""Functions of `ops` whose parameters were renamed in place, too freely for the history to be sure."""

from migrate.rules.kit import CallSite, Proposal, Symbol, positional_names, shape_of


def keywords_in_place(site: CallSite) -> Proposal | None:
    call, catalogue = site.call, site.catalogue
    if not call.keywords or catalogue.accepts(site.name, shape_of(call, site.skipped)):
        return None
    accepted = catalogue.accepted(site.name, shape_of(call, site.skipped))
    last = (accepted & (2 << catalogue.index) - 1).bit_length() - 1
    if last == -1:
        return None
    old, new = catalogue.timeline(site.name)[last], catalogue.lookup(site.name)
    if not (isinstance(old, Symbol) and isinstance(new, Symbol) and old.signature and new.signature):
        return None
    names = dict(zip(positional_names(old.signature), positional_names(new.signature), strict=False))
    changed = {before: after for before, after in names.items() if before != after}
    renamed = {keyword.value: changed[keyword.arg] for keyword in call.keywords if keyword.arg in changed}
    if not renamed:
        return None
    site.fails_on_target()
    site.release = catalogue.history.releases[last + 1]
    site.remedy = f"Its parameters are now `{', '.join(positional_names(new.signature))}`."
    site.require_visible(call)
    site.edit_arguments(call, name=renamed)
    return site.fixed()
