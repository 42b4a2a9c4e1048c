"""Renaming and deleting, with nothing orphaned."""

from db import catalogue
from engine.core.errors import ConflictError
from engine.core.progress import Progress
from engine.core.tables import Table
from engine.jobs.queue import Jobs
from engine.operations.workspace.inventory import items_table, jobs_table
from engine.operations.workspace.settings import DeleteSettings, ItemSettings, JobSettings, RenameSettings
from engine.store.items import ITEM_TYPES, Item
from engine.store.workspace import Workspace


def made_from(workspace: Workspace, item: Item) -> list[Item]:
    """Everything that needs the item, directly or not."""
    family = {item.id: item}
    for other in workspace.everything(drafts=True):  # An item is always younger than its inputs.
        if family.keys() & other.inputs.values():
            family[other.id] = other
    return list(family.values())[1:]


def _target(workspace: Workspace, settings: ItemSettings) -> Item:
    return workspace.item(ITEM_TYPES[settings.kind], settings.name)


def _check_idle(workspace: Workspace, items: list[Item]) -> None:
    for job in Jobs(workspace).all():
        for item in items:
            if job.is_active and [item.kind, item.name] in job.uses:
                message = f"Job {job.id} ({job.title}) needs “{item.name}”. Wait for it, or cancel it."
                raise ConflictError("In use", message)


def rename(workspace: Workspace, settings: RenameSettings, progress: Progress) -> list[Table]:
    workspace.require_writable()
    with workspace.transaction():
        item = _target(workspace, settings)
        _check_idle(workspace, [item])
        workspace.check_name_is_free(type(item), settings.new_name)
        catalogue.rename_item(workspace.connection, item.id, settings.new_name)
    return [items_table(workspace, [workspace.item(type(item), settings.new_name)], "Renamed")]


def delete(workspace: Workspace, settings: DeleteSettings, progress: Progress) -> list[Table]:
    workspace.require_writable(only_to_delete=True)
    workspace.clear_leftovers()
    doomed = _doomed(workspace, settings)
    table = items_table(workspace, doomed, "Deleted")
    # On a full disk the catalogue cannot change until the files have gone.
    if workspace.has_room():
        # As ownerless drafts, they get cleared even if this process dies next.
        with workspace.transaction():
            doomed = _doomed(workspace, settings)
            catalogue.withdraw_items(workspace.connection, [item.id for item in doomed])
    workspace.discard(doomed)
    return [table]


def _doomed(workspace: Workspace, settings: DeleteSettings) -> list[Item]:
    item = _target(workspace, settings)
    doomed = [item, *made_from(workspace, item)]
    _check_idle(workspace, doomed)
    if len(doomed) > 1 and not settings.cascade:
        names = ", ".join(other.name for other in doomed[1:])
        raise ConflictError("Still needed", f"Made from “{item.name}”: {names}. Delete those, or set “cascade”.")
    return doomed


def cancel(workspace: Workspace, settings: JobSettings, progress: Progress) -> list[Table]:
    jobs = Jobs(workspace)
    jobs.cancel(settings.job)
    return [jobs_table(jobs, [jobs.get(settings.job)])]
