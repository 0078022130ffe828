"""Sixteen integer dot products at once, as portable vector instructions for numba.

numba's own vectoriser fills half of each register and sums every row's lanes apart, which makes a
scan under ten matchers twice as slow.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

ROWS = 16
COLUMNS = 2 * ROWS
"""A template's length must be a multiple of this."""


def _fill_tile(_: Any, query: Any, templates: Any, row: Any, width: Any, dots: Any) -> Any:
    """Set `dots[:ROWS] = templates[row : row + ROWS] @ query`, for int8 rows and an int16 query.

    Nothing is checked: all are contiguous, the rows exist, and `width` is a constant.
    """
    if not isinstance(width, types.IntegerLiteral):
        return None
    steps = width.literal_value // COLUMNS

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        def vectors_of(argument: int, bits: int, lanes: int) -> ir.Value:
            array = context.make_array(signature.args[argument])(context, builder, values[argument])
            return builder.bitcast(array.data, ir.VectorType(ir.IntType(bits), lanes).as_pointer())

        def widened(vectors: ir.Value, position: int) -> ir.Value:
            loaded = builder.load(builder.gep(vectors, [ir.IntType(64)(position)]), align=1)
            return builder.sext(loaded, ir.VectorType(ir.IntType(32), COLUMNS))

        def neighbours_added(left: ir.Value, right: ir.Value) -> ir.Value:
            """Add in pairs the first COLUMNS lanes of `left` and then `right`."""
            lanes = ir.VectorType(ir.IntType(32), ROWS)
            even, odd = (lanes(list(range(first, COLUMNS, 2))) for first in (0, 1))
            return builder.add(*(builder.shuffle_vector(left, right, it) for it in (even, odd)))

        weights = [widened(vectors_of(0, 16, COLUMNS), step) for step in range(steps)]
        first = builder.mul(values[2], values[2].type(steps))
        block = builder.gep(vectors_of(1, 8, COLUMNS), [first])
        partial = ir.VectorType(ir.IntType(32), ROWS)
        partials = cgutils.alloca_once(builder, partial, ROWS)
        # Row by row, since the processor fetches ahead only while memory is read in order.
        with cgutils.for_range(builder, values[2].type(ROWS)) as rows:
            template = builder.gep(block, [builder.mul(rows.index, rows.index.type(steps))])
            total = partial(None)
            for step, weight in enumerate(weights):
                products = builder.mul(widened(template, step), weight)
                total = builder.add(total, neighbours_added(products, products))
            builder.store(total, builder.gep(partials, [rows.index]))
        sums = [builder.load(cgutils.gep(builder, partials, row)) for row in range(ROWS)]
        while len(sums) > 1:  # Each round halves the lanes that a row takes up.
            sums = list(map(neighbours_added, sums[::2], sums[1::2]))
        builder.store(sums[0], vectors_of(4, 32, ROWS), align=1)

    return types.void(query, templates, row, width, dots), emit


# Compiled code calls it without the first argument.
fill_tile: Any = intrinsic(prefer_literal=True)(_fill_tile)
