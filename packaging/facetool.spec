# What goes into the desktop application. build_desktop.py runs this in a clean environment.
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

sys.path.append(SPECPATH)
from icons import write_icons
from notices import notices

HERE, WORK = Path(SPECPATH), Path(workpath)
ROOT = HERE.parent
LINUX, MACOS = sys.platform == "linux", sys.platform == "darwin"

# Python's own needs, whose versions differ between distributions, and the X helpers that Qt needs
# and a desktop may lack. The C++ runtime, graphics and font libraries must be the computer's own.
SYSTEM_LIBRARIES = [
    *("libbz2*", "libcrypto*", "libexpat*", "libffi*", "liblzma*", "libsqlite3*", "libssl*"),
    *("libxcb-cursor*", "libxcb-icccm*", "libxcb-image*", "libxcb-keysyms*", "libxcb-shape*"),
    *("libxcb-render-util*", "libxcb-util*", "libxcb-xkb*"),
]

analysis = Analysis(
    [str(HERE / "desktop_main.py")],
    datas=[
        *collect_data_files("facetool"),
        *collect_data_files("cv2", includes=["data/*frontalface_alt2.xml", "data/*profileface.xml"]),
        *copy_metadata("facetool"),
    ],
    # The window's screens, filelock's locks and the schema of ONNX are imported by name.
    hiddenimports=[
        *collect_submodules("facetool.gui"),
        *collect_submodules("filelock"),
        "onnx.onnx_ml_pb2",
    ],
    # Libraries mention these, and facetool never runs them. readline is under the GPL.
    excludes=["readline", "setuptools", "tkinter"],
    # Its licence asks that the source be at hand.
    module_collection_mode={"nistitl": "py"},
)
if LINUX:
    analysis.exclude_system_libraries(SYSTEM_LIBRARIES)
# This file tells where the build was made.
analysis.datas = [entry for entry in analysis.datas if not entry[0].endswith("direct_url.json")]
# scikit-learn's sample data and photos have licences of their own, and are never read.
analysis.datas = [it for it in analysis.datas if Path(it[0]).parts[:2] != ("sklearn", "datasets")]

write_icons(WORK)
bundled = analysis.scripts + analysis.pure + analysis.binaries + analysis.datas
(WORK / "THIRD-PARTY.txt").write_text(notices(Path(it[1]) for it in bundled if it[1]), "utf-8")
modules = PYZ(analysis.pure)


def executable(name, console):
    icon = None if LINUX else str(WORK / ("facetool.icns" if MACOS else "facetool.ico"))
    return EXE(
        modules, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon
    )


# Windows and macOS tell a program with a terminal from one without. Both take every command.
executables = [] if LINUX else [executable("facetool-window", console=False)]
executables.append(executable("facetool", console=True))
folder = COLLECT(*executables, analysis.binaries, analysis.datas, name="facetool")

papers = [ROOT / "LICENSE", ROOT / "NOTICE", WORK / "THIRD-PARTY.txt"]
for file in papers + ([HERE / "facetool.desktop", WORK / "facetool.png"] if LINUX else []):
    shutil.copy(file, folder.name)
shutil.copytree(ROOT / "docs", Path(folder.name, "docs"))

if MACOS:
    BUNDLE(
        folder,
        [(file.name, str(file), "DATA") for file in papers],
        Tree(str(ROOT / "docs"), prefix="docs"),
        name="facetool.app",
        icon=str(WORK / "facetool.icns"),
        bundle_identifier="facetool",
        version=version("facetool"),
        info_plist={
            "CFBundleExecutable": "facetool-window",
            "LSBackgroundOnly": False,
            "NSHighResolutionCapable": True,
        },
    )
