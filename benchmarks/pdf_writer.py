"""A small PDF writer, for the documents benchmark and the readers' tests."""

from collections.abc import Sequence

Line = tuple[float, float, str] | tuple[float, float, str, int]  # x, y from the top, text, and a size


def write_pdf(pages: Sequence[Sequence[Line]], **details: str) -> bytes:
    kids = " ".join(f"{5 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Courier >>",
        "<< " + " ".join(f"/{name} ({value})" for name, value in details.items()) + " >>",
    ]
    for page in pages:
        content = "\n".join(
            f"BT /F {size[0] if size else 9} Tf {x} {792 - y} Td <{text.encode('latin-1').hex()}> Tj ET"
            for x, y, text, *size in page
        )
        objects += [
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << /Font << /F 3 0 R >> >>"
            f" /Contents {len(objects) + 2} 0 R >>",
            f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
        ]
    body, table = bytearray(b"%PDF-1.4\n"), ["0000000000 65535 f "]
    for number, text in enumerate(objects, 1):
        table.append(f"{len(body):010} 00000 n ")
        body += f"{number} 0 obj\n{text}\nendobj\n".encode("latin-1")
    trailer = f"trailer << /Size {len(table)} /Root 1 0 R /Info 4 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    return bytes(body) + "\n".join(["xref", f"0 {len(table)}", *table, trailer]).encode()
