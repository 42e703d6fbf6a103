import io

import av
import numpy as np
import pytest

from facelearn.pipeline.media.clips import read_clip
from facelearn.pipeline.media.uploads import UploadLimits
from facelearn.pipeline.media.videos import Video
from facelearn.pipeline.media.weighing import weight_of
from facelearn.pipeline.rejections import Rejected


def test_a_file_with_sound_alone_is_refused_as_a_clip_and_as_a_video_and_weighs_nothing():
    file = io.BytesIO()
    with av.open(file, "w", "matroska") as container:
        stream = container.add_stream("pcm_s16le", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.int16), "s16", "mono")
        silence.sample_rate = 8000
        container.mux(stream.encode(silence))
    with pytest.raises(Rejected, match="holds no video"):
        next(read_clip(file, UploadLimits()))
    with pytest.raises(Rejected, match="holds no video"):
        Video(file, threads=1)
    assert weight_of(file, UploadLimits(), may_be_clip=True) == 0
