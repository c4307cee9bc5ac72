"""The plugin's first name, which `-p` and `pytest_plugins` may still give."""

import sys

from derivations.checking.runner import pytest_plugin

sys.modules[__name__] = pytest_plugin
