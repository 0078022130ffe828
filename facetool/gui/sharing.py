"""How the UI thread shares one Python interpreter with the workers, and stays responsive."""

import gc
import sys
import time

from PIL import Image
from PySide6.QtCore import QObject, QTimer

_COLLECT_INTERVAL_MS = 200
_LONGEST_COLLECTION_SECONDS = 0.016  # Just over a tick of the processor clock on Windows.
# One repaint waits for the interpreter's lock hundreds of times, each for 5 ms by default.
_LOCK_TURN_SECONDS = 0.0002
# Pillow holds the lock while it clears a photo's memory. Blocks this large come already clear.
_IMAGE_BLOCK_BYTES = 256 * 2**20


class InterpreterSharing(QObject):
    """The interpreter's settings while a window is open.

    Garbage is collected on the UI thread alone, since a collection may delete a widget.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._usual_turn = sys.getswitchinterval()
        sys.setswitchinterval(_LOCK_TURN_SECONDS)
        Image.core.set_block_size(_IMAGE_BLOCK_BYTES)
        gc.disable()
        gc.freeze()
        self._timer = QTimer(self, interval=_COLLECT_INTERVAL_MS)
        self._timer.timeout.connect(self._collect)
        self._timer.start()

    def stop(self) -> None:
        """Restore automatic garbage collection and the usual thread switching."""
        self._timer.stop()
        sys.setswitchinterval(self._usual_turn)
        gc.unfreeze()
        gc.enable()

    def _collect(self) -> None:
        """A large import or table is searched once and set aside, to be freed when dropped."""
        if gc.get_count()[0] > gc.get_threshold()[0]:
            # Timed, since `gc.get_objects` would break a tuple that a worker is building.
            start = time.thread_time()
            gc.collect()
            if time.thread_time() - start > _LONGEST_COLLECTION_SECONDS:
                gc.freeze()
