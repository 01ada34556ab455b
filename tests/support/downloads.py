"""Files as LMSs make them."""

import io

import openpyxl


def workbook(rows):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(out)
    return out.getvalue()


def manaba_list(students):
    """reportlist.xlsx, from each student's number, user id, name and hand-in time."""
    keys = "#title courseoid,coursename,courserel,role,userid,numid,name,name_en,mailaddr,grade"
    headings = "内部コースID コース名 コース連携ID ロール ユーザID"
    headings += " 学籍番号 氏名 氏名（英語） メールアドレス 合計点"
    headings += " 評価 講評 提出 提出日時 提出回数 フォルダ"
    rows = [["#name", "第1回"], ["#course", "深層学習"], ["#ident", "r1"], ["#comment"]]
    rows += [["#average", "=AVERAGE(J8:J99)"], keys.split(",")]
    rows.append([f"# {heading}" for heading in headings.split()])
    for number, user, name, time in students:
        state = ["提出済", time, 1, "開く"] if time else ["未提出"]
        rows.append([77, "深層学習", None, "履修生", user, number, name, *[None] * 5, *state])
    rows += [[77, "深層学習", None, "担当教員", "t1", None, "教員 一"], ["#end"], ["注意事項"]]
    return workbook(rows)
