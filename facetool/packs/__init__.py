"""Deep models that the user downloads or adds to a workspace."""

from facetool.packs.catalogue import DOWNLOADS, Download
from facetool.packs.record import InstalledPack
from facetool.packs.store import ModelPacks

__all__ = ["DOWNLOADS", "Download", "InstalledPack", "ModelPacks"]
