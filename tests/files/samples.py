"""Sample files, made in code."""

import io
import random
import struct
import zlib

from PIL import ExifTags, Image
from pypdf import PdfWriter

MIB = 1024 * 1024


def text_pdf(*pages):
    """A PDF with one page for each text, which may have several lines."""
    return drawn_pdf(*(zlib.compress(_typeset(text)) for text in pages))


def scanned_pdf(pages=1):
    """A PDF of pictures, with no text."""
    scan = Image.linear_gradient("L").resize((850, 1100))
    return saved(scan, "PDF", save_all=True, append_images=[scan] * (pages - 1))


def joined_pdf(*pdfs):
    writer = PdfWriter()
    for pdf in pdfs:
        writer.append(io.BytesIO(pdf))
    return _written(writer)


def locked_pdf(pdf, password, algorithm="AES-128"):
    """With an empty password, the PDF opens for anyone and has only an owner's password."""
    writer = PdfWriter(clone_from=io.BytesIO(pdf))
    writer.encrypt(password, "owner", algorithm=algorithm)
    return _written(writer)


def picture(kind="PNG", size=(64, 48), mode="RGB", colour="teal", **options):
    return saved(Image.new(mode, size, colour), kind, **options)


def photograph(size, seed=0, **options):
    """A JPEG with shapes and grain, which weighs about what a camera's does."""
    noise = random.Random(seed)

    def layer(grain, resampling):
        coarse = (size[0] // grain, size[1] // grain)
        pixels = Image.frombytes("RGB", coarse, noise.randbytes(coarse[0] * coarse[1] * 3))
        return pixels.resize(size, resampling)

    shapes, grain = layer(40, Image.Resampling.BILINEAR), layer(2, Image.Resampling.NEAREST)
    return saved(Image.blend(shapes, grain, 0.12), "JPEG", **options)


def large_photographs():
    """From four kinds of camera: one held upright, and one saved for the web."""
    upright = Image.Exif()
    upright[ExifTags.Base.Orientation] = 6
    return [
        photograph((4032, 3024), 1, exif=upright),
        photograph((4624, 3468), 2),
        photograph((5472, 3648), 3, quality=70),
        photograph((4000, 2250), 4, progressive=True),
    ]


def expanding_pdf(unit=b" ", mebibytes=1024, pages=1):
    """A small PDF each of whose pages inflates to `mebibytes` of `unit`."""
    return drawn_pdf(*[deflated(unit, mebibytes)] * pages)


def expanding_picture(side=30_000):
    """A small PNG of a black square."""
    header = struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    rows = deflated(b"\0", side * (side * 3 + 1) // MIB + 1)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        for kind, body in ((b"IHDR", header), (b"IDAT", rows), (b"IEND", b""))
    )


def deflated(unit, mebibytes):
    """Compresses one mebibyte and repeats it, which is far quicker than compressing them all."""
    block = unit * (MIB // len(unit))
    packer = zlib.compressobj(wbits=-15)
    packed = packer.compress(block) + packer.flush(zlib.Z_FULL_FLUSH)
    checksum = 1
    for _ in range(mebibytes):
        checksum = zlib.adler32(block, checksum)
    return b"\x78\x9c" + packed * mebibytes + packer.flush() + struct.pack(">I", checksum)


def drawn_pdf(*contents, part=(b"/Subtype/Form/BBox[0 0 9 9]", b"x\x9c\x03\0\0\0\0\1"), page=b""):
    """A PDF from compressed page contents, which may use the font /F and draw `part` as /X."""
    kids = b" ".join(b"%d 0 R" % (5 + 2 * index) for index in range(len(contents)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[%b]/Count %d>>" % (kids, len(contents)),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
        _stream(*part),
    ]
    for content in contents:
        objects += [
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents %d 0 R%b"
            b"/Resources<</Font<</F 3 0 R>>/XObject<</X 4 0 R>>>>>>" % (len(objects) + 2, page),
            _stream(b"", content),
        ]
    pdf = bytearray(b"%PDF-1.7\n")
    table = b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, body in enumerate(objects, start=1):
        table += b"%010d 00000 n \n" % len(pdf)
        pdf += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    trailer = b"trailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n" % (len(objects) + 1, len(pdf))
    return bytes(pdf) + table + trailer + b"%%EOF\n"


def _stream(entries, data):
    return b"<<%b/Filter/FlateDecode/Length %d>>\nstream\n%b\nendstream" % (
        entries,
        len(data),
        data,
    )


def _typeset(text):
    lines = "".join(f"<{line.encode('cp1252').hex()}> Tj T* " for line in text.splitlines())
    return f"BT /F 11 Tf 14 TL 72 720 Td {lines}ET".encode()


def saved(image, kind, **options):
    output = io.BytesIO()
    image.save(output, kind, **options)
    return output.getvalue()


def _written(writer):
    output = io.BytesIO()
    writer.write(output)
    return output.getvalue()
