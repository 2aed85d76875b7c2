"""Makes PDF and office files."""

import io
import zipfile

import docx
import xlsxwriter
import xlwt

from tests.support.pages import Response

_FONTS = (
    "/Font << /Latin << /Type /Font /Subtype /Type1 /BaseFont /Courier >>"
    " /Chinese << /Type /Font /Subtype /Type0 /BaseFont /STSong-Light /Encoding /UniGB-UCS2-H"
    " /DescendantFonts [<< /Type /Font /Subtype /CIDFontType0 /BaseFont /STSong-Light /DW 1000"
    " /CIDSystemInfo << /Registry (Adobe) /Ordering (GB1) /Supplement 2 >> >>] >> >>"
)
PICTURE = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID x EI Q"


def text_at(x, y, text, size=10):
    font, data = ("Latin", text.encode()) if text.isascii() else ("Chinese", text.encode("utf-16-be"))
    return f"BT /{font} {size} Tf {x} {y} Td <{data.hex()}> Tj ET\n"


def column(*lines, x=50, top=700):
    return "".join(text_at(x, top - 12 * number, line) for number, line in enumerate(lines))


def pdf(*pages, title="", link="", is_locked=False):
    """Each page is its drawing commands."""
    annotations = (
        f"/Annots [<< /Subtype /Link /Rect [0 0 9 9] /A << /S /URI /URI ({link}) >> >>]" if link else ""
    )
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids [{kids}] >>",
        f"<< /Title ({title}) /Author (Harbour board) /CreationDate (D:20190304120000Z) >>",
    ]
    for commands in pages:
        page = f"/Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Resources << {_FONTS} >> {annotations}"
        objects.append(f"<< {page} /Contents {len(objects) + 2} 0 R >>")
        objects.append(f"<< /Length {len(commands)} >>\nstream\n{commands}\nendstream")

    body = "%PDF-1.4\n"
    table = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    trailer = f"/Size {len(objects) + 1} /Root 1 0 R /Info 3 0 R"
    if is_locked:
        passwords = f"/O <{'1' * 64}> /U <{'2' * 64}>"
        trailer += f" /ID [<01> <01>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 {passwords} >>"
    return f"{body}{table}trailer\n<< {trailer} >>\nstartxref\n{len(body)}\n%%EOF\n".encode()


def word(heading, *paragraphs, rows=()):
    document = docx.Document()
    document.add_heading(heading, 1)
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    table = document.add_table(0, len(rows[0])) if rows else None
    for row in rows:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    return _bytes_from(document.save)


def workbook(rows):
    def save(file):
        with xlsxwriter.Workbook(file) as book:
            sheet = book.add_worksheet("Fees")
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)

    return _bytes_from(save)


def old_workbook(rows):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Fees")
    for row_number, row in enumerate(rows):
        for column_number, value in enumerate(row):
            sheet.write(row_number, column_number, value)
    return _bytes_from(book.save)


def archive(entries):
    def save(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
            for name, content in entries.items():
                zipped.writestr(name, content)

    return _bytes_from(save)


def _bytes_from(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def download(body, name=None, media_type="application/octet-stream"):
    """`name` is what follows "filename" in the header, with each byte as one character."""
    headers = {"content-disposition": f"attachment; filename{name}"} if name else {}
    return Response(body, headers={"content-type": media_type} | headers)
