# Builds dist/qa-anomaly, a folder that needs neither Python nor a network. See docs/installing.md.
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

root = Path(SPECPATH).parent
modules = [".".join(path.relative_to(root).with_suffix("").parts) for path in (root / "qa_anomaly").rglob("*.py")]
analysis = Analysis(
    [str(root / "packaging" / "launch.py")],
    pathex=[str(root)],
    datas=[
        *((str(root / folder), f"qa_anomaly/{folder}") for folder in ("resources", "docs")),
        *collect_data_files("biip"),
        *copy_metadata("biip"),
        *collect_data_files("chardet"),
        *copy_metadata("qa-anomaly"),
    ],
    # Pages and the Python API are imported by name, and chardet's compiled parts import each other unseen.
    hiddenimports=[*(name.removesuffix(".__init__") for name in modules), *collect_submodules("chardet")],
    excludes=["IPython", "matplotlib", "mypy", "numba", "pandas", "pytest", "sklearn", "tkinter"],
)
archive = PYZ(analysis.pure)
icon = str(root / "resources" / "icons" / "app.ico")
programs = [
    EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon)
    for name, console in (("qa-anomaly", True), ("qa-anomaly-window", False))
]
COLLECT(*programs, analysis.binaries, analysis.datas, name="qa-anomaly")
