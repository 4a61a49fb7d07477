import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_light_install_is_a_part_of_the_full_one():
    full, light = (
        tomllib.loads((ROOT / folder / "pyproject.toml").read_text(encoding="utf-8"))["project"]
        for folder in (".", "light")
    )
    assert set(light["dependencies"]) < set(full["dependencies"])
    for key in ("name", "requires-python", "license", "scripts"):
        assert light[key] == full[key]
