import pytest

from outlinevec.stems import language_named, language_of


@pytest.mark.parametrize(
    ("text", "stems"),
    [
        ("How can I turn on the Cameras' GPS?", "turn camera gps"),
        ("state-sponsored and/or the loader’s keys", "state sponsor loader key"),
        ("CVE‑2021‑44228, T1059.001.", "cve-2021-44228 cve t1059.001 t1059"),
        ("(10[.]0.0.1) 443", "10.0.0.1 443"),
        ("hxxps://Evil[.]com/gates", "evil.com/gates evil.com evil com gate"),
        (r"HKLM\Run Log4Shells", r"hklm\run hklm run log4shells"),
        ("勒索软件APT28 हिन्दी", "勒索 索软 软件 apt28 हिन्दी"),
        ("\ud800 … ", ""),
    ],
)
def test_the_stems_that_saved_models_rely_on_never_change(text, stems):
    assert language_named("english").stems(text) == stems.split()


@pytest.mark.parametrize(
    ("text", "name", "stems"),
    [
        ("The loaders hide in the archives", "english", "loader hide archiv"),
        ("Die Angreifer nutzen eine der Lücken", "german", "angreif nutz luck"),
        ("Les attaquants volent des clés", "french", "attaqu volent clé"),
        ("Hyökkääjät varastavat salasanoja", "", "hyökkääjät varastavat salasanoja"),
    ],
)
def test_the_language_follows_the_texts(text, name, stems):
    language = language_of([text])
    assert (language.name, language.stems(text)) == (name, stems.split())
