#!/bin/sh
# Fails if the lamp is off. Only the report has the test's name, and only the log has the error.
failure=
grep -qx 'lamp=on' live-check/room.txt || failure='<failure message="it is dark"/>'
cat >report.xml <<END
<testsuite name="room" tests="2">
  <testcase classname="room" name="test_door"/>
  <testcase classname="room" name="test_lamp">$failure</testcase>
</testsuite>
END
if [ -n "$failure" ]; then
  echo "RuntimeError: the lamp is off"
  exit 1
fi
