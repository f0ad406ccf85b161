"""How TensorFlow is set up, which shows only in a new process."""

import os
import subprocess
import sys

import pytest

from cifarlab.base.parallel import cpu_has

ASK = """
import cifarlab.base.backend
from tensorflow.python.framework.test_util import IsMklEnabled
print(IsMklEnabled())
"""


@pytest.mark.skipif(not cpu_has("avx2"), reason="needs Linux and a CPU with AVX2")
@pytest.mark.parametrize(("chosen", "used"), [({}, True), ({"TF_ENABLE_ONEDNN_OPTS": "0"}, False)])
def test_onednn_is_used_unless_the_user_turns_it_off(chosen, used):
    usual = {name: value for name, value in os.environ.items() if "ONEDNN" not in name}
    answer = subprocess.check_output([sys.executable, "-c", ASK], env=usual | chosen, text=True)
    assert answer.strip() == str(used)
