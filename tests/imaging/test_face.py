import numpy as np
import pytest

from facetool.imaging.decode import Photo
from facetool.imaging.face import Face, NoFaceError, SeveralFacesError, choose_face

PHOTO = Photo("group.jpg", b"", "", np.zeros((200, 600, 3), np.uint8), ".jpg")
SHAPE = np.array([[-0.5, -0.5], [0.5, -0.5], [0, 0], [-0.4, 0.5], [0.4, 0.5]])
FACES = [Face(SHAPE * size + (x, 100), 1) for x, size in [(100, 30), (280, 20), (500, 50)]]


@pytest.mark.parametrize(("choice", "index"), [("central", 1), ("largest", 2), (1, 0), (3, 2)])
def test_a_choice_names_one_face(choice, index):
    assert choose_face(FACES, choice, PHOTO) is FACES[index]


def test_only_a_lone_face_needs_no_choice():
    assert choose_face(FACES[:1], None, PHOTO) is FACES[0]
    with pytest.raises(SeveralFacesError, match=r"group\.jpg: 3 faces"):
        choose_face(FACES, None, PHOTO)


@pytest.mark.parametrize("choice", [None, "central", "largest", 1])
def test_no_face_is_an_error_whatever_the_choice(choice):
    with pytest.raises(NoFaceError, match=r"group\.jpg: no face"):
        choose_face([], choice, PHOTO)


@pytest.mark.parametrize("number", [-1, 0, 4])
def test_a_number_off_the_list_is_refused(number):
    with pytest.raises(NoFaceError, match=f"no face {number}: 3 faces"):
        choose_face(FACES, number, PHOTO)


def test_the_box_surrounds_the_points():
    face = FACES[2]
    x, y, width, height = face.box
    assert face.eye_distance == 50
    assert ((face.points > (x, y)) & (face.points < (x + width, y + height))).all()
