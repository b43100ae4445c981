"""The methods of Dataset and Model, and loading and exporting: the columns and settings that result."""

from typing import Annotated, Any

from migrate.verify.reference.names import V2
from migrate.verify.reference.registry import reference
from migrate.verify.reference.samplers import Anything, Draw, Flag, Sampler
from migrate.verify.reference.transforms import steps
from migrate.verify.reference.values import Record, is_int, require, spread


def _names(value: Any) -> list[str]:
    names = [] if value is None else list(spread(value, 1))
    require(all(isinstance(name, str) for name in names), f"{value} does not name columns")
    return names


def _name(draw: Draw) -> str:
    return f"column{draw.size()}"


def _order(draw: Draw) -> list[str]:
    return _names(draw.known.get("outputs") or draw.known.get("inputs"))[::-1] or [_name(draw), _name(draw)]


def _source(draw: Draw) -> Record:
    """It has the columns that the call needs, in another order, and one more."""
    inputs, outputs, order = (_names(draw.known.get(role)) for role in ("inputs", "outputs", "order"))
    needed = {*inputs, *(name for name in order if name not in outputs)}
    names = ["unnamed", *sorted(needed, reverse=draw.trial % 2 == 1)]
    return _dataset([(name, name) for name in names], ())


def _dataset(columns: list[tuple[str, Any]], history: tuple[Any, ...]) -> Record:
    """A column's content is a description of what made it."""
    names, contents = [name for name, _ in columns], [content for _, content in columns]
    return Record("a dataset", columns=names, contents=contents, steps=history)


def _columns(data: Any) -> list[tuple[str, Any]]:
    require(isinstance(data, Record) and "columns" in data.fields, "it is a method of a dataset")
    return list(zip(data.fields["columns"], data.fields["contents"], strict=True))


_NAME = Sampler(_name)
Columns = Annotated[Any, Sampler(lambda draw: [_name(draw), _name(draw)], _NAME, whole=True)]
Order = Annotated[Any, Sampler(_order, _NAME, stage=1, whole=True)]
Dataset = Annotated[Record, Sampler(_source, stage=2, whole=True, tokens=True)]
Workers = Annotated[Any, Sampler(Draw.size)]


@reference("Dataset.project", "self:data, columns:order")
def projected(data: Dataset, order: Order) -> Record:
    columns = dict(_columns(data))
    require(order and set(_names(order)) <= columns.keys(), f"the dataset lacks some of the columns {order}")
    return _dataset([(name, columns[name]) for name in _names(order)], data.fields["steps"])


def _applied(data: Record, function: Any, inputs: Any, outputs: Any, order: Any, step: Record) -> Record:
    columns = _columns(data)
    if function is not None:
        read = _names(inputs) or [columns[0][0]]
        written, contents = _names(outputs) or read, dict(columns)
        require(set(read) <= contents.keys(), f"the dataset lacks some of the columns {read}")
        sources = [contents[name] for name in read]
        made = [(name, (steps(function), sources, index)) for index, name in enumerate(written)]
        if len(made) == len(read):
            columns = [made[read.index(name)] if name in read else (name, held) for name, held in columns]
        else:
            columns = made + [(name, held) for name, held in columns if name not in read]
    result = _dataset(columns, (*data.fields["steps"], step))
    return result if order is None else projected(result, order)


_MAP = "self:data, operations, input_columns:inputs=None, output_columns:outputs=None"
_WORKERS = "num_parallel_workers:workers=None"
_MAP_OPTIONS = "python_multiprocessing=False, cache=None, callbacks=None, max_rowsize=16, offload=None"


@reference("Dataset.map", f"{_MAP}, column_order:order=None, {_WORKERS}, {_MAP_OPTIONS}", until=V2)
@reference(
    "Dataset.map", f"{_MAP}, column_order:gone=None, {_WORKERS}, *, {_MAP_OPTIONS}", since=V2, until="2.7.1"
)
@reference("Dataset.map", f"{_MAP}, {_WORKERS}, *, {_MAP_OPTIONS}", since="2.7.1")
def mapped(
    data: Dataset,
    operations: Anything,
    inputs: Columns,
    outputs: Columns,
    workers: Workers,
    order: Order = None,
    gone: Order = None,
    **settings: Any,
) -> Record:
    require(gone is None, "it no longer takes `column_order`")
    require(workers is None or is_int(workers), f"{workers} is no number of workers")
    return _applied(data, operations, inputs, outputs, order, Record("map", workers=workers, **settings))


_BATCH = f"self:data, batch_size, drop_remainder=False, {_WORKERS}"
_PER_BATCH = "per_batch_map=None, input_columns:inputs=None, output_columns:outputs=None"
_BATCH_OPTIONS = "python_multiprocessing=False, max_rowsize=16"


@reference(
    "Dataset.batch",
    f"{_BATCH}, {_PER_BATCH}, column_order:order=None, pad_info=None, {_BATCH_OPTIONS}",
    until=V2,
)
@reference("Dataset.batch", f"{_BATCH}, *, {_PER_BATCH}, {_BATCH_OPTIONS}", since=V2, pad_info=None)
@reference(
    "Dataset.padded_batch", f"{_BATCH}, pad_info=None", since=V2, python_multiprocessing=False, max_rowsize=16
)
def batched(
    data: Dataset,
    per_batch_map: Anything = None,
    inputs: Columns = None,
    outputs: Columns = None,
    order: Order = None,
    **settings: Any,
) -> Record:
    return _applied(data, per_batch_map, inputs, outputs, order, Record("batch", **settings))


def iterator(data: Anything, name: str, output_numpy: Flag, do_copy: Flag = True, **settings: Any) -> Record:
    """`do_copy` concerns only tensors."""
    rows = (
        "arrays"
        if output_numpy
        else "copied tensors"
        if do_copy
        else "tensors that share the source's memory"
    )
    return Record(name, dataset=data, rows=rows, **settings)


_EPOCHS = "num_epochs=-1, output_numpy=False"
for _method, _start in (
    ("create_dict_iterator", "self:data"),
    ("create_tuple_iterator", "self:data, columns=None"),
):
    for _copies, _span in ((True, {"until": "2.7"}), (False, {"since": "2.7"})):
        _parameters = f"{_start}, {_EPOCHS}, do_copy={_copies}"
        reference(f"Dataset.{_method}", _parameters, optional=True, name=_method, **_span)(iterator)


def action(name: str, **settings: Any) -> Record:
    return Record(name, **settings)


_QUEUE = "self, send_epoch_end=True, create_data_info_queue=False"
reference("Dataset.to_device", _QUEUE, until=V2, name="a device queue")(action)
reference("Dataset.device_que", _QUEUE, name="a device queue")(action)

_SINKING = {
    "train": "self, epoch, train_dataset, callbacks=None, dataset_sink_mode={0}, sink_size=-1, "
    "initial_epoch=0",
    "eval": "self, valid_dataset, callbacks=None, dataset_sink_mode={0}",
    "fit": "self, epoch, train_dataset, valid_dataset=None, valid_frequency=1, callbacks=None, "
    "dataset_sink_mode={0}, valid_dataset_sink_mode={0}, sink_size=-1, initial_epoch=0",
}
for _method, _parameters in _SINKING.items():
    reference(f"Model.{_method}", _parameters.format(True), until=V2, optional=True, name=_method)(action)
    reference(f"Model.{_method}", _parameters.format(False), since=V2, optional=True, name=_method)(action)

_EXPORT = "net, *inputs, file_name, file_format{}, **options"
reference("mindspore.export", _EXPORT.format("='AIR'"), until=V2, name="export")(action)
reference("mindspore.export", _EXPORT.format(""), since=V2, name="export")(action)

_RECORDS = (
    "columns_list=None, num_parallel_workers=None, shuffle=None, num_shards=None, shard_id=None, "
    "sampler=None, padded_sample=None, num_padded=None, num_samples=None, cache=None"
)
_READER = "mindspore.dataset.MindDataset"
reference(_READER, f"dataset_file:files, {_RECORDS}", until="1.6", name="MindDataset")(action)
reference(_READER, f"dataset_files:files, {_RECORDS}", since="1.6", name="MindDataset")(action)

_LOAD = "net, parameter_dict, strict_load=False"


@reference("mindspore.load_param_into_net", _LOAD, until=V2)
@reference("mindspore.load_param_into_net", f"{_LOAD}, remove_redundancy=False", since=V2, pair=True)
def loaded(net: Anything, parameter_dict: Anything, strict_load: Anything, pair: bool = False) -> Any:
    missing = [Record("names not loaded", net=net, parameters=parameter_dict, strict=strict_load)]
    return (missing, [Record("names not used")]) if pair else missing
