"""How the producer compresses its batches.

It uses gzip, which every Kafka client reads with no further library. aiokafka's own gzip is zlib at its
slowest level, and cannot be configured. So we put ISA-L's in its place, for reading too.
"""

import sys

from aiokafka.record.default_records import DefaultRecordBatchBuilder
from isal import igzip, isal_zlib

_GZIP_FRAMING = 16 + isal_zlib.MAX_WBITS


def _gzip(payload: bytes) -> bytes:
    return isal_zlib.compress(payload, wbits=_GZIP_FRAMING)


def use_quick_gzip() -> None:
    # The builder is in a compiled module or in a plain one, and each has its own references to these.
    builders_module = sys.modules[DefaultRecordBatchBuilder.__module__]
    vars(builders_module).update(gzip_encode=_gzip, gzip_decode=igzip.decompress)
