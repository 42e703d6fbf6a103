"""docker/Dockerfile without an engine: the step that prepares its folders, run under a folder of the test's."""

import os
import re
import shutil
import stat
import subprocess
import sys
from pathlib import Path

from numba.core.caching import UserProvidedCacheLocator
from numba.extending import is_jitted

from facelearn.models.artmap import kernels
from facelearn.models.isvm_learnpp import svm_kernels

DOCKERFILE = Path(__file__).parents[2] / "docker" / "Dockerfile"


def test_every_folder_that_the_image_writes_is_open_to_any_user(tmp_path):
    last_stage = DOCKERFILE.read_text().rpartition("FROM ")[2]
    text = re.sub(r"(?<=[ =])/(?=data|var|opt/health)", f"{tmp_path}/", last_stage.replace("\\\n", ""))
    variables = dict(re.findall(r"(\w+)=(\S+)", re.search(r"^ENV .*", text, re.M)[0]))
    cache, data = Path(variables["NUMBA_CACHE_DIR"]), Path(variables["FACELEARN_DATA_DIR"])
    (health := tmp_path / "opt" / "health.py").parent.mkdir()
    health.touch(mode=0o600)
    for module in (kernels, svm_kernels):  # So that the step finds them compiled.
        module.warm_up()
        compiled = next(each for each in vars(module).values() if is_jitted(each))._cache.cache_path
        shutil.copytree(compiled, cache / UserProvidedCacheLocator.get_suitable_cache_subpath(module.__file__))

    path = f"{Path(sys.executable).parent}:{os.defpath}"
    step = re.search(r"^RUN (python -c .*)", text, re.M)[1]
    subprocess.run(step, shell=True, check=True, env=os.environ | variables | {"PATH": path})
    assert all(each.stat().st_mode & stat.S_IRWXO == 7 for each in (data, cache, *cache.iterdir()))
    assert all(each.stat().st_mode & stat.S_IROTH for each in (health, *cache.rglob("*")))
    # Under a read-only root, only the volume is left for the cache and for temporary files.
    assert re.findall(r"^(?:WORKDIR|VOLUME) (.*)", text, re.M) == [variables["HOME"]] * 2 == [str(data)] * 2
