"""Choose the engine: one that reads the model where that is proven right, and else its predict."""

from sens_widgets.models.adapter import Adapter
from sens_widgets.models.errors import ModelError, Unreadable
from sens_widgets.sweep.additive import AdditiveEngine
from sens_widgets.sweep.batched import BatchedEngine
from sens_widgets.sweep.engine import Engine
from sens_widgets.sweep.proof import prove
from sens_widgets.sweep.tree import TreeEngine
from sens_widgets.table.checks import one_of
from sens_widgets.table.table import Table

ENGINES = ("auto", "tree", "additive", "batched")


def choose_engine(adapter: Adapter, table: Table, wanted: str) -> tuple[Engine, str]:
    """The engine, and the reason for it."""
    if one_of("engine", wanted, ENGINES) == "batched":
        return BatchedEngine(adapter, table.rows), 'engine="batched" was asked for'
    try:
        model = adapter.read_structure()
        has_trees = len(model.ensemble.roots) > 0
        engine = TreeEngine(model) if has_trees else AdditiveEngine(model, adapter.name)
        if wanted not in ("auto", engine.name):
            raise Unreadable(f"{adapter.name} is {'not ' * has_trees}a linear model")
        prove(engine, adapter, table)
    except Unreadable as refusal:
        reason = str(refusal).rstrip(".")
        if wanted != "auto":
            raise ModelError(
                f'The {wanted} engine cannot read this model: {reason}. Use engine="auto".'
            ) from None
        return BatchedEngine(adapter, table.rows), reason
    return (
        engine,
        f"the {engine.reads} of the {adapter.name} were read, and match its own predictions",
    )
