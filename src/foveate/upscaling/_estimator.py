"""The loop behind `estimating`."""

import numpy as np

from foveate.compute.jit import kernel
from foveate.compute.lanes import WIDTH, address, fma, load, relu, shifted, store_each


@kernel
def convolve(
    source: np.ndarray, filters: np.ndarray, bias: np.ndarray, stride: int, out: np.ndarray
) -> None:
    """out = relu(filters * source + bias), without padding, two rows by four columns at a time.

    Pictures are [crops, y, x, channels], and `out` is at least 2 by 4. Filters are [3, 3, inputs,
    outputs], with a multiple of 16 outputs.
    """
    crops, height, width, outputs = out.shape
    _, rows, columns, inputs = source.shape
    step, line = stride * inputs, stride * columns * inputs
    for crop in range(crops):
        for pair in range(0, height, 2):
            for four in range(0, width, 4):
                y, x = min(pair, height - 2), min(four, width - 4)
                corner = shifted(
                    address(source), crop * rows * columns * inputs + y * line + x * step
                )
                for output in range(0, outputs, WIDTH):
                    a = b = c = d = e = f = g = h = load(address(bias), output)
                    for tap_row in range(3):
                        near = shifted(corner, tap_row * columns * inputs)
                        far = shifted(near, line)
                        for i in range(3 * inputs):
                            weight = load(
                                address(filters), (3 * inputs * tap_row + i) * outputs + output
                            )
                            a, e = fma(near[i], weight, a), fma(far[i], weight, e)
                            b, f = fma(near[i + step], weight, b), fma(far[i + step], weight, f)
                            c, g = (
                                fma(near[i + 2 * step], weight, c),
                                fma(far[i + 2 * step], weight, g),
                            )
                            d, h = (
                                fma(near[i + 3 * step], weight, d),
                                fma(far[i + 3 * step], weight, h),
                            )
                    target = shifted(
                        address(out), ((crop * height + y) * width + x) * outputs + output
                    )
                    store_each(target, outputs, (relu(a), relu(b), relu(c), relu(d)))
                    store_each(
                        shifted(target, width * outputs),
                        outputs,
                        (relu(e), relu(f), relu(g), relu(h)),
                    )
