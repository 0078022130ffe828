"""Deep models that the user downloads or adds to a workspace."""

from facetool.models.packs.catalogue import DOWNLOADS, Download
from facetool.models.packs.record import InstalledPack
from facetool.models.packs.store import ModelPacks

__all__ = ["DOWNLOADS", "Download", "InstalledPack", "ModelPacks"]
