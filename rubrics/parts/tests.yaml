version: 1
name: tests
description: A skill's own tests.
criteria:
  - id: tests
    label: The skill's own tests pass in time
    category: tests
    severity: fail
    validator: tests
    with:
      timeout: 60
    examples:
      - name: a plain function that passes
        verdict: pass
        files:
          tests/test_total.py: |
            def test_total():
                assert sum([1, 2]) == 3
      - name: a unittest case that passes, beside a function that fails
        verdict: fail
        files:
          tests/test_total.py: |
            import unittest

            class Total(unittest.TestCase):
                def test_two(self):
                    self.assertEqual(sum([1, 2]), 3)

            def test_none():
                assert sum([]) == 1
