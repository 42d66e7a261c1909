"""Saved views as the stops of a tour."""

from xml.etree.ElementTree import Element

from vlnviz.export.slides import episode_slides
from vlnviz.export.views import export_notes, open_link
from vlnviz.navigation.lab import Lab
from vlnviz.session.saved_views import SavedView
from vlnviz.storage.errors import InputError


def tour_stop(saved: SavedView, lab: Lab, own_agents: tuple[str, ...] = ()) -> list[Element]:
    try:
        view = open_link(lab, saved.link, own_agents)
        return episode_slides(view, export_notes(view), saved.name)
    except InputError as error:
        raise InputError(f"The view “{saved.name}” cannot be shown. {error}") from error
