import runpy


def test_water_boils_at_212():
    assert runpy.run_path("scripts/convert.py")["to_fahrenheit"](100) == 212
