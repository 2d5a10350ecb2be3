"""Short vectors that a Numba kernel keeps in SIMD registers.

Numba vectorises a loop only after runtime checks that, for 32 elements, cost more than the arithmetic. These four
intrinsics fix the length at compile time, and the order of the operations, so that every processor rounds alike. They
can be called only in a kernel, and without `typing_context`.
"""

# Numba and llvmlite have no type annotations.
# mypy: disable-error-code="import-untyped, misc, untyped-decorator"

from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

Lanes = tuple[int, ...]
"""A tuple as long as a vector. Its length is part of its type, so Numba compiles a kernel for each length."""


class _Vector(types.Type):
    def __init__(self, length: int) -> None:
        super().__init__(f"Vector{length}")
        self.llvm_type = ir.VectorType(ir.FloatType(), length)


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, vector.llvm_type)


def _get_row_pointer(context: Any, builder: Any, matrix_type: Any, values: Any, vector: _Vector) -> Any:
    """Return a pointer to a row. The first two `values` are a matrix of `matrix_type`, and the row index."""
    matrix, row = values[:2]
    start = context.make_array(matrix_type)(context, builder, matrix).data
    offset = builder.mul(row, row.type(vector.llvm_type.count))
    return builder.bitcast(builder.gep(start, [offset]), vector.llvm_type.as_pointer())


@intrinsic
def load_vector(typing_context: Any, matrix: Any, row: Any, lanes: Any) -> Any:
    """Return a row of a contiguous float32 matrix whose rows are as long as `lanes`."""
    vector = _Vector(len(lanes))

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_get_row_pointer(context, builder, matrix, values, vector), align=4)

    return vector(matrix, types.intp, lanes), generate_code


@intrinsic
def store_vector(typing_context: Any, matrix: Any, row: Any, vector: Any) -> Any:
    """Write `vector` to a row of a contiguous float32 matrix whose rows have the same length."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _get_row_pointer(context, builder, matrix, values, vector), align=4)

    return types.void(matrix, types.intp, vector), generate_code


@intrinsic
def compute_dot_product(typing_context: Any, a: Any, b: Any) -> Any:
    """Return the dot product of two vectors, summed by adding the upper half to the lower half repeatedly."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        products = builder.fmul(*values)
        while products.type.count > 1:
            count = products.type.count
            # Of an odd number of elements, the last is added to the zero that follows it.
            half_count, zeros = -(-count // 2), products.type(None)
            masks = [
                ir.VectorType(ir.IntType(32), half_count)(list(range(start, start + half_count)))
                for start in (0, half_count)
            ]
            products = builder.fadd(*(builder.shuffle_vector(products, zeros, mask) for mask in masks))
        return builder.extract_element(products, ir.IntType(32)(0))

    return types.float32(a, b), generate_code


@intrinsic
def compute_weighted_sum(typing_context: Any, weights: Any, vectors: Any) -> Any:
    """Return the sum of the tuple `vectors`, each multiplied by its element of the tuple `weights`."""
    vector = vectors.dtype

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        zeros, shuffle_mask = vector.llvm_type(None), ir.VectorType(ir.IntType(32), vector.llvm_type.count)(None)
        terms = []
        for i in range(len(vectors)):
            weight = builder.insert_element(zeros, builder.extract_value(values[0], i), ir.IntType(32)(0))
            broadcast_weight = builder.shuffle_vector(weight, weight, shuffle_mask)
            terms.append(builder.fmul(broadcast_weight, builder.extract_value(values[1], i)))
        return reduce(builder.fadd, terms)

    return vector(types.UniTuple(types.float32, len(vectors)), vectors), generate_code
