"""Lists the packages, which pyproject.toml cannot find by itself under another name."""

from setuptools import find_packages, setup

setup(
    packages=[f"neura.{name}" for name in find_packages(exclude=["test*", "examples*", "bench*"])]
)
