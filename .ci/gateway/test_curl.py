import subprocess
import unittest

from rig import EVENTS, Mock, corpus, encode, gateway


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
