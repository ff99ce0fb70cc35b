import os
import re
import subprocess
import unittest
from pathlib import Path

from rig import EVENTS, SETTINGS, TERSE, TOKEN, Mock, corpus, encode, gateway


class Curl(unittest.TestCase):
    def test_a_real_conversation_arrives_shorter_and_the_answer_comes_chunk_by_chunk(self):
        mock, (path, body) = Mock(paced=True), corpus()[0]
        with gateway(mock.url) as served:
            command = ["curl", "-sSN", "--noproxy", "*", "-m", "60", "--data-binary", "@-", served.url + path]
            with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as curl:
                curl.stdin.write(encode(body))
                curl.stdin.close()
                # The mock sends an event only once curl has printed the one before.
                for event in EVENTS:
                    mock.next_event.release()
                    self.assertEqual([curl.stdout.readline(), curl.stdout.readline()], [event, b"\n"])
        print(f"{len(encode(body))} bytes sent, {len(mock.bodies[0])} arrived")
        self.assertLess(len(mock.bodies[0]), len(encode(body)))

    def test_the_commands_in_the_manual_work(self):
        blocks = re.findall(r"```bash\n(.*?)```", Path("docs/gateway.md").read_text(), re.DOTALL)
        with gateway(Mock().url) as served:
            script = "".join(blocks).replace("http://localhost:20128", served.url)
            search = f"{Path(TERSE).parent}:{os.environ['PATH']}"
            environment = {"PATH": search, "TERSE_TOKEN": TOKEN, "TERSE_URL": served.url}
            done = subprocess.run(["bash", "-ec", script], env=environment, capture_output=True, check=False)
            self.assertEqual(done.returncode, 0, done.stdout[-500:] + done.stderr)
            self.assertEqual(served.api("GET", SETTINGS)["autoTriggerTokens"], 32000)
            self.assertEqual(served.api("GET", "/api/combos/cheap")["compressionComboId"], "logs")
