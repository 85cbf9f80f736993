"""From a path or an object to its reader. Each reader is imported only when it is needed."""

from os import PathLike
from pathlib import Path

from edgewise.data.formats.files import check_exists, suffix_of
from edgewise.data.formats.frames import read_object
from edgewise.data.formats.sheet import Sheet
from edgewise.data.grid import Grid
from edgewise.data.layer import Layer
from edgewise.data.options import ReadOptions
from edgewise.messages import InputError
from edgewise.runtime.files import user_path

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PLINK_SETS = ((".bed", ".bim", ".fam"), (".pgen", ".pvar", ".psam"))
_UNREAD = (".rds", ".rdata", ".rda", ".zip", ".pkl", ".pickle", ".json", ".npy", ".npz", ".bgen")


def path_of(source: object) -> Path | None:
    return user_path(source) if isinstance(source, str | PathLike) else None


def files_of(path: str | PathLike[str]) -> list[Path]:
    """The files that are read for this path: itself, or the three of a PLINK set."""
    given = user_path(path)
    for suffixes in _PLINK_SETS:
        named = given.suffix in suffixes
        stem = str(given).removesuffix(given.suffix) if named else str(given)
        files = [Path(stem + suffix) for suffix in suffixes]
        if (named and not _is_expression_bed(given)) or (not given.exists() and files[0].exists()):
            packed = Path(f"{files[1]}.zst")
            return [
                files[0],
                packed if packed.exists() and not files[1].exists() else files[1],
                files[2],
            ]
    return [given]


def _is_expression_bed(path: Path) -> bool:
    if path.suffix != ".bed" or not path.is_file() or path.with_suffix(".bim").exists():
        return False
    with path.open("rb") as file:
        return file.read(2) != b"\x6c\x1b"


def holds_genotypes(source: object) -> bool:
    path = path_of(source)
    return path is not None and (suffix_of(path) in (".vcf", ".bcf") or len(files_of(path)) > 1)


def read_genotypes(name: str, source: object, options: ReadOptions) -> Layer:
    files = files_of(path_of(source) or "")
    for file in files:
        check_exists(file)
    if files[0].suffix == ".bed":
        from edgewise.data.formats.plink1 import read_plink1

        return read_plink1(name, *files)
    if files[0].suffix == ".pgen":
        from edgewise.data.formats.plink2 import read_plink2

        return read_plink2(name, *files, dosages=options.dosages)
    from edgewise.data.formats.vcf import read_vcf

    return read_vcf(name, files[0], options)


def open_object(source: object, origin: str) -> Grid:
    if hasattr(source, "obs_names"):
        from edgewise.data.formats.h5ad import read_anndata

        return read_anndata(source, origin)
    return read_object(source, origin)


def open_file(path: Path, options: ReadOptions, *, ids: bool) -> Sheet | Grid:
    """A Grid if the format itself names its columns."""
    if holds_genotypes(path):
        raise InputError(f"{path.name} holds genotypes, which only `edgewise layers` reads.")
    check_exists(path)
    match suffix_of(path):
        case suffix if suffix in WORKBOOKS:
            from edgewise.data.formats.excel import WorkbookSheet

            return WorkbookSheet(path, options)
        case ".parquet" | ".pq":
            from edgewise.data.formats.parquet import read_parquet

            return read_parquet(path)
        case ".dta" | ".sav" | ".zsav" | ".por" | ".sas7bdat" | ".xpt":
            from edgewise.data.formats.packages import read_package

            return read_package(path, options.encoding)
        case ".h5ad":
            from edgewise.data.formats.h5ad import read_h5ad

            return read_h5ad(path)
        case ".ped" | ".tped":
            raise InputError(
                f"Convert {path.name} first, with plink --make-bed, and give the .bed."
            )
        case ".yaml" | ".yml":
            raise InputError(
                f"{path.name} holds no data. For an R/qtl2 cross, give the files that it names: "
                "snps=geno.csv traits=pheno.csv --positions pmap.csv."
            )
        case suffix if suffix in _UNREAD:
            raise InputError(
                f"edgewise does not read {suffix} files. Save {path.name} as CSV or Parquet, "
                "or genotypes as PLINK files."
            )
    from edgewise.data.formats.delimited import TextSheet

    return TextSheet(path, options, ids=ids)
