import os
import subprocess
import tempfile
import unittest

from rig import TOKEN, Mock, gateway


class Generated(unittest.TestCase):
    def test_no_request_draws_a_5xx_or_an_answer_outside_the_schema(self):
        # --upstream outranks any that a generated request stores, so nothing can leave loopback.
        with gateway(Mock().url) as served, tempfile.TemporaryDirectory() as scratch:
            served.api("POST", "/api/context/combos", {"id": "logs", "pipeline": ["rtk"]})
            command = [os.environ["SCHEMATHESIS"], "run", f"{served.url}/api/openapi.json"]
            command += ["--header", f"Authorization: Bearer {TOKEN}", "--seed", "1", "--max-examples", "25"]
            command += ["--checks", "not_a_server_error,response_schema_conformance"]
            command += ["--phases", "examples,coverage,fuzzing", "--suppress-health-check", "all"]
            command += ["--request-timeout", "60"]
            self.assertEqual(subprocess.run(command, cwd=scratch, env={}, check=False).returncode, 0)
            self.assertIsNone(served.process.poll())
