import numpy as np
import pytest

from bandtrack import InputError
from bandtrack.sequences import boxfile
from bandtrack.sequences.boxfile import format_boxes, parse_boxes, read_boxes

BOXES = [[10, 20, 30, 40], [11.5, -2, 30.25, 41]]
SAVED = {
    "commas": "10,20,30,40\n11.5,-2,30.25,41\n",
    "no last newline": "10, 20, 30, 40\n11.5, -2, 30.25, 41",
    "HOT's trailing tab": "10\t20\t30\t40\t\n11.5\t-2\t30.25\t41\t\n",
    "spaces": "  10  20 30 40\n11.5  -2 30.25 41\n",
    "tabs and spaces": "10\t\t20 30\t40\n11.5\t-2\t30.25 41\n",
    "CRLF": "10,20,30,40\r\n11.5,-2,30.25,41\r\n",
    "CR": "10,20,30,40\r11.5,-2,30.25,41\r",
    "semicolons": "10;20;30;40\n11.5;-2;30.25;41\n",
    "decimal commas": "10;20;30;40\n11,5;-2;30,25;41\n",
    "quoted decimal commas": '10,20,30,40\n"11,5",-2,"30,25",41\n',
    "quoted": '"10"\t"20"\t"30"\t"40"\t""\n"11.5"\t"-2"\t"30.25"\t"41"\t""\n',
    "blank rows": "\n10,20,30,40\n \n11.5,-2,30.25,41\n\n",
    "exponents": "1e1,2.0E+01,3e1,4e1\n1.15e+01,-2e0,3.025e1,+41.\n",
    "title and header": "Ball 2, 2024\n\nX,Y,Width,Height\n10,20,30,40\n11.5,-2,30.25,41\n",
    "another language": "x;y;Breite;Höhe\n10;20;30;40\n11.5;-2;30.25;41\n",
    "remarks": "# format: x y w h\n10,20,30,40\n# hidden here\n11.5,-2,30.25,41\n",
    "pasted lists": "[[10, 20, 30, 40],\n [11.5, \N{MINUS SIGN}2, 30.25, 41]]\n",
    "pandas": ",x,y,w,h\n0,10,20,30,40\n1,11.5,-2,30.25,41\n",
    "pandas unnamed": "0,1,2,3\n10,20,30,40\n11.5,-2,30.25,41\n",
    "other columns": "frame,h,w,y,x,label\n1,40,30,20,10,ball\n2,41,30.25,-2,11.5,ball\n",
    "corners beside the image's size": "width,height,xmin,ymin,xmax,ymax\n"
    "640,480,10,20,40,60\n640,480,11.5,-2,41.75,39\n",
    **{
        names: f"{names}\n10,20,40,60\n11.5,-2,41.75,39\n"
        for names in ("tl_x,tl_y,br_x,br_y", "x_left,y_top,x_right,y_bottom", "l,t,r,b")
    },
    "time and colour": "t,x,y,w,h,r,g,b\n0,10,20,30,40,9,9,9\n1,11.5,-2,30.25,41,9,9,9\n",
    "listed as a folder lists": "image,x,y,w,h\nf10.png,11.5,-2,30.25,41\nf9.png,10,20,30,40\n",
    "corners": "xmin,ymin,xmax,ymax\n10,20,40,60\n11.5,-2,41.75,39\n",
    "corners in a remark": "# format: x1 y1 x2 y2\n10,20,40,60\n11.5,-2,41.75,39\n",
    "centres": "cx,cy,w,h\n25,40,30,40\n26.625,18.5,30.25,41\n",
    "eight columns": "frame,id,bb_x,bb_y,bb_w,bb_h,conf,class\n1,1,10,20,30,40,1,1\n"
    "2,1,11.5,-2,30.25,41,1,1\n",
    "JSON": '{"res": [[10, 20, 30, 40], [11.5, -2, 30.25, 41]]}',
    "polygons": "10,30,20,20,40,50,30,60\n11.5,-2,41.75,-2,41.75,39,11.5,39\n",
    "named polygons": "x1,y1,x2,y2,x3,y3,x4,y4\n10,30,20,20,40,50,30,60\n11.5,-2,30.25,41\n",
}


@pytest.mark.parametrize("form", SAVED)
def test_the_way_of_saving_does_not_change_the_boxes(form):
    assert parse_boxes(SAVED[form]).tolist() == BOXES


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_windows_encodings(tmp_path, encoding):
    for text in (SAVED["commas"], SAVED["another language"]):
        (tmp_path / "é & b.txt").write_text(text, encoding=encoding)
        assert read_boxes(tmp_path / "é & b.txt").tolist() == BOXES


@pytest.mark.parametrize(
    "row",
    [
        "NaN,NaN,NaN,NaN",
        "0,0,0,0",
        "-1,-1,-1,-1",
        "nan",
        "0",
        "m0,0,0,0,0",
        "#N/A,#N/A,#N/A,#N/A",
        "5,-1.5e+09,0,-1e7",
    ],
)
@pytest.mark.parametrize("place", [0, 1, 2])
def test_an_absent_target_keeps_its_row(row, place):
    rows = SAVED["commas"].split()
    rows.insert(place, row)
    expected = np.insert(np.array(BOXES), place, np.nan, axis=0)
    np.testing.assert_array_equal(parse_boxes("\n".join(rows)), expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2,3,4\n\n1,2,3\n", "gt.txt, line 3: 3 numbers"),
        ("1O,20,30,40\n1,2,3,4\n", "line 1: '1O' is not a number"),
        ("#DIV/0!,20,30,40\n1,2,3,4\n", "line 1: '#DIV/0!' is not a number"),
        ("1,2,3,4\nTotal\n", "line 2: 'Total' is not a number"),
        ("1,10,20,30,40\n", "add a header"),
        ("10,5 20,5 30,5 40,5\n", "spaces and another separator"),
        ("1,024;20;30;40\n", "decimals or thousands"),
        ("frame,x,y,w,h\n1,1,2,3,4\n3,1,2,3,4\n", "line 3: frame 3 follows frame 1"),
        ("frame,x,y,w,h\n1,1,2,3,4\nend\n", "line 3: 'end' is not a frame number"),
        ("frame,x,y,w\n1,1,2,3\n", "the header names neither"),
        ("a,b,c,d,e,f,g,h\n1,1,60,16,16,16,1,1\n", "the header names neither"),
        ("1,1,60,16,16,16,0.9,1\n", "no polygon"),
        ("0.7 0.5 0.16 0.33\n", "not fractions"),
        ("cx,cy,w,h\n0.7,0.5,0.16,1\n", "not fractions"),
        ("frame,id,x,y,w,h\n1,1,1,2,3,4\n1,2,1,2,3,4\n", "2 sequences or targets"),
        ("id,x,y,w,h\n" + "7,1,2,3,4\n8,1,2,3,4\n" * 2, "2 sequences or targets"),
        ("ID,x,y,w,h\na_1,1,2,3,4\na_2,1,2,3,4\nTotal,2,4,6,8\n", "line 4: 'Total' is not"),
        ('{"exist": [1], "gt_rect": []}', "for each frame"),
        ("x,y,w,h\n", "holds no boxes"),
    ],
)
def test_errors_give_the_file_line_and_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse_boxes(text, "gt.txt")


@pytest.mark.parametrize("seed", range(20))
def test_a_vot_mask_gives_the_box_around_its_pixels(seed):
    mask = np.random.default_rng(seed).random((5, 7)) < 0.06
    mask[2, 3] = True
    changes = np.flatnonzero(np.diff(mask.ravel(), prepend=False))
    runs = np.diff([0, *changes, mask.size])
    ys, xs = np.nonzero(mask)
    expected = [10 + xs.min(), 20 + ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1]
    assert parse_boxes("m10,20,7,5," + ",".join(map(str, runs))).tolist() == [expected]


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "big.txt").open("wb") as file:
        file.truncate(boxfile.MAX_BYTES + 1)
    with pytest.raises(InputError, match="past the limit"):
        read_boxes(tmp_path / "big.txt")


def test_written_boxes_read_back():
    boxes = np.random.default_rng(0).uniform(0.1, 2000, (200, 4)) - [500, 500, 0, 0]
    boxes[0] = 0, 1, 2, 3
    np.testing.assert_allclose(parse_boxes(format_boxes(boxes)), boxes, atol=5e-5)


def test_the_parser_never_crashes():
    random = np.random.default_rng(1)
    scraps = [
        *",;\t |\n\"'#%:-+.e()\0\u0663\u00b2",
        "nan",
        "inf",
        "1e999",
        "x",
        "frame",
        "",
        "9" * 400,
    ]
    parsed = 0
    for _ in range(3000):
        letters = list(random.choice(list(SAVED.values())))
        for _ in range(random.integers(1, 6)):
            letters[random.integers(len(letters))] = scraps[random.integers(len(scraps))]
        try:
            boxes = parse_boxes("".join(letters))
        except InputError as error:
            assert "\n" not in str(error)
        else:
            present = boxes[~np.isnan(boxes).all(axis=1)]
            assert np.isfinite(present).all() and (present[:, 2:] > 0).all()
            parsed += 1
    assert parsed > 100


@pytest.mark.parametrize("row", ["[]", '""', "-,-,-,-,-", "1,2,3,4,no"])
def test_other_ways_to_mark_an_absence(row):
    boxes = parse_boxes(f"x,y,w,h,visible\n1,2,3,4,yes\n{row}\n5,6,7,8,yes\n")
    assert np.isnan(boxes[:, 0]).tolist() == [False, True, False]


@pytest.mark.parametrize("separator", [",", "\t", " "])
def test_plain_rows_read_as_numpy_reads_them(separator):
    boxes = np.random.default_rng(0).uniform((-50, -50, 2, 2), 2000, (50, 4))
    lines = [separator.join(f"{v:.{row % 4}f}" for v in box) for row, box in enumerate(boxes)]
    assert np.array_equal(parse_boxes("\n".join(lines)), np.loadtxt(lines, delimiter=separator))
