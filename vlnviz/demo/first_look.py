"""The viewpoints of the demo's first page ship as the renderer made them, so that it opens at once.

`python -m vlnviz.demo.first_look` packs them again.
"""

from collections.abc import Sequence
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from vlnviz.demo.house import VERSION
from vlnviz.storage.files import write_bytes


def archive(face: int) -> Path:
    return Path(__file__).with_name(f"first-look-v{VERSION}-{face}.zip")


def unpack(root: Path, face: int, files: Sequence[Path]) -> bool:
    """Writes `files` of the demo's folder if they are among those that ship."""
    if not archive(face).exists():
        return False
    with ZipFile(archive(face)) as shipped:
        names = {file: file.relative_to(root).as_posix() for file in files}
        if not set(names.values()) <= set(shipped.namelist()):
            return False
        for file, name in names.items():
            write_bytes(file, shipped.read(name))
    return True


def _pack() -> None:
    import os
    from tempfile import TemporaryDirectory

    from vlnviz.demo.folder import FACE, open_demo
    from vlnviz.navigation.runner import Runner
    from vlnviz.session.opening import FIRST_VIEW, complete

    archive(FACE).unlink(missing_ok=True)
    with TemporaryDirectory() as empty:
        os.environ["VLNVIZ_CACHE"] = empty
        folder = open_demo()
        complete(Runner(folder, device="cpu"), FIRST_VIEW)[0].runs()
        with ZipFile(archive(FACE), "w") as packed:
            for pattern in ("v1/**/*.jpg", "REVERIE/BBox/*.json", "objects/*.json"):
                for file in sorted(folder.root.glob(pattern)):
                    name = file.relative_to(folder.root).as_posix()
                    packed.writestr(ZipInfo(name), file.read_bytes(), ZIP_DEFLATED)


if __name__ == "__main__":
    _pack()
