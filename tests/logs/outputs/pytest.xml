<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="2" skipped="1" tests="6" time="0.128" timestamp="2026-12-27T11:04:35.891375+00:00"><testcase classname="tests.test_ring" name="test_sum[fp32]" time="0.001" /><testcase classname="tests.test_ring" name="test_sum[bf16 - a b]" time="0.002"><failure message="AssertionError: rank 3 is off&#10;assert 'bf16 - a b' == 'fp32'&#10;  &#10;  - fp32&#10;  + bf16 - a b">kind = 'bf16 - a b'

    @pytest.mark.parametrize("kind", ["fp32", "bf16 - a b"])
    def test_sum(kind):
&gt;       assert kind == "fp32", "rank 3 is off"
E       AssertionError: rank 3 is off
E       assert 'bf16 - a b' == 'fp32'
E         
E         - fp32
E         + bf16 - a b

tests/test_ring.py:8: AssertionError</failure></testcase><testcase classname="tests.test_ring.TestPeer" name="test_lost" time="0.001"><failure message="ConnectionError: rank 1 lost its peer">self = &lt;test_ring.TestPeer object at 0x7fa17d268d10&gt;

    def test_lost(self):
&gt;       raise ConnectionError("rank 1 lost its peer")
E       ConnectionError: rank 1 lost its peer

tests/test_ring.py:11: ConnectionError</failure></testcase><testcase classname="tests.test_ring" name="test_setup" time="0.001"><error message="failed on setup with &quot;RuntimeError: no device&quot;">@pytest.fixture
    def device():
&gt;       raise RuntimeError("no device")
E       RuntimeError: no device

tests/test_ring.py:5: RuntimeError</error></testcase><testcase classname="tests.test_ring" name="test_flaky" time="0.001" /><testcase classname="tests.test_ring" name="test_flaky" time="0.001" /><testcase classname="tests.test_ring" name="test_later" time="0.000"><skipped type="pytest.skip" message="unconditional skip">/home/runner/work/ring/ring/tests/test_ring.py:17: unconditional skip</skipped></testcase></testsuite></testsuites>