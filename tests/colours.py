"""A shallow view iterated by NumPy, and readers of 16-bit PNG and of EXR."""

import io
import struct

import numpy as np
from PIL import Image

VIEW = dict(re=-0.2, im=0.9, span=0.6, width=64, height=48, iterations=150, precision="f64")


class Orbits:
    """For each sample of VIEW, and `margin` more all round: count, z and dz a sample's width.
    `moves` takes each from the middle of its cell, to the right and down."""

    def __init__(self, bailout=256, samples=1, margin=0, rotate=0, flip=False, moves=0j):
        columns, rows = VIEW["width"] * samples, VIEW["height"] * samples
        y, x = np.mgrid[-margin:rows + margin, -margin:columns + margin] + 0.5
        x, y = x + moves.real, y + moves.imag
        right = VIEW["span"] / rows * np.exp(1j * np.radians(rotate))
        down = right * (1j if flip else -1j)
        c = VIEW["re"] + 1j * VIEW["im"] + (x - columns / 2) * right + (y - rows / 2) * down
        z, dz, count = 0 * c, 0 * c, np.zeros(c.shape, int)
        for n in range(1, VIEW["iterations"] + 1):
            live = count == 0
            dz[live] = 2 * z[live] * dz[live] + 1
            z[live] = z[live] ** 2 + c[live]
            count[live & (abs(z) > bailout)] = n
        self.count, self.escaped = count, count > 0
        self.z = z = np.where(self.escaped, z, bailout)
        self.smooth = count + 1 - np.log2(np.log2(abs(z)))
        self.fraction = 1 - np.log2(np.log(abs(z)) / np.log(bailout))
        self.turns = np.angle(z) / (2 * np.pi) % 1
        uphill = (dz * right / z).real + 1j * (dz * down / z).real  # the gradient of ln|z|
        self.de = np.log(abs(z)) / uphill.conj()  # in samples, x to the right and y down


def gray(rounds):
    """The level of palette=gray."""
    return 1 - abs(2 * (rounds % 1) - 1)


def decoded(srgb):
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def encoded(light):
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


def levels_of(png):
    """A 16-bit PNG, from 0 to 1. Pillow keeps only one byte of each level, so it reads it twice."""
    def one_byte(order):
        image = Image.open(io.BytesIO(png))
        assert image.tile[0][3] == f"{image.mode};16B"
        image.tile = [(*image.tile[0][:3], f"{image.mode};16{order}")]
        return np.asarray(image).astype(int)

    return (256 * one_byte("B") + one_byte("L")) / 65535


def read_exr(exr):
    """The attributes and channels of an uncompressed file of 32-bit lines, or of one tile."""
    attributes, at = {}, 8
    while exr[at]:
        name, kind, _ = exr[at:at + 80].split(b"\0", 2)
        at += len(name) + len(kind) + 6
        size, = struct.unpack_from("<i", exr, at - 4)
        value = exr[at:(at := at + size)]
        attributes[name.decode()] = {b"int": lambda: struct.unpack("<i", value)[0],
                                     b"string": value.decode}.get(kind, lambda: value)()
    types, rest = {}, attributes["channels"]
    while rest[0]:
        name, rest = rest.split(b"\0", 1)
        types[name.decode()], rest = ["<u4", None, "<f4"][rest[0]], rest[16:]
    width, height = np.frombuffer(attributes["dataWindow"], "<i4")[2:] + 1
    line_words = len(types) * int(width)
    first, = struct.unpack_from("<Q", exr, at + 1)
    if "tiles" in attributes:
        words = np.frombuffer(exr, "<u4", offset=first + 20).reshape(height, line_words)
    else:
        words = np.frombuffer(exr, "<u4", offset=first).reshape(height, 2 + line_words)
        assert (words[:, 0] == range(height)).all() and (words[:, 1] == 4 * line_words).all()
    planes = words[:, -line_words:].reshape(height, len(types), width)
    return attributes, {name: planes[:, i].view(kind)
                        for i, (name, kind) in enumerate(types.items())}
