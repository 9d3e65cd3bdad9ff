"""MP4 files that browsers and presentation programs play."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2

from salbridge.extras import require
from salbridge.pictures import Picture


def require_video() -> None:
    require("A video", "video", "av")


@contextmanager
def new_video(path: Path, size: tuple[int, int], rate: int) -> Iterator[Callable[[Picture], None]]:
    """Yield what adds an RGB picture."""
    import av

    with path.open("x+b") as file, av.open(file, "w", "mp4") as container:
        width, height = (side + side % 2 for side in size)
        options = {"preset": "veryfast", "crf": "21", "thread_type": "frame"}
        stream = container.add_stream("libx264", rate, options, width=width, height=height)

        def add(rgb: Picture) -> None:
            planes: Picture = cv2.cvtColor(cv2.resize(rgb, (width, height)), cv2.COLOR_RGB2YUV_I420)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))

        yield add
        container.mux(stream.encode())
