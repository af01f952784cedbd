package sensors_test

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/parley/parley/plugins/internal/sensortest"
	"github.com/parley/parley/plugins/sdk/testenv"
)

func parley(t *testing.T, wantSuccess bool, args ...string) string {
	t.Helper()
	output, log, err := testenv.Attempt(t, args...)
	if (err == nil) != wantSuccess {
		t.Fatalf("parley %v: %v\n%s%s", args, err, output, log)
	}
	return output
}

// walkabout writes what ODAS and OpenFace give while someone speaks from six places. The array is upside down,
// half a metre to the right of the camera, and turned by 110°.
func walkabout(t *testing.T, folder string) {
	tracks, faces := "", sensortest.OpenFaceHeader
	for i, at := range [][2]float64{{0.9, 0.5}, {0.9, 0}, {0.9, -0.5}, {2.2, -1.2}, {2.2, 0}, {2.2, 1.2}} {
		source := sensortest.Source{ID: 1, Azimuth: 110 - math.Atan2(at[1]+0.5, at[0])*180/math.Pi, Activity: 0.9}
		for frame := 30 * i; frame < 30*(i+1); frame++ {
			tracks += sensortest.Tracked(frame+1, source)
			faces += sensortest.OpenFaceRow(frame+1, 0, float64(frame)/10, sensortest.Head{X: at[0], Y: at[1], Yaw: 180})
		}
	}
	testenv.Write(t, filepath.Join(folder, "tracks.json"), tracks)
	testenv.Write(t, filepath.Join(folder, "faces.csv"), faces)
}

func TestCalibrateMendsWhatDoctorFinds(t *testing.T) {
	folder := t.TempDir()
	walkabout(t, folder)
	config := func(mount string) string {
		return testenv.Write(t, filepath.Join(folder, "parley.yaml"), fmt.Sprintf("sensors:\n- {plugin: openface, options: {input: faces.csv}}\n"+
			"- plugin: odas\n  options: {input: tracks.json, hop: 1600}\n%s", strings.ReplaceAll("  "+mount, "\n", "\n  ")))
	}
	wrong := config("mount: {z: 0.9, yaw: -20}")
	if report := parley(t, false, "doctor", "-c", wrong); !strings.Contains(report, "parley calibrate") || !strings.Contains(report, "openface: ok") {
		t.Errorf("before:\n%s", report)
	}
	printed := parley(t, true, "calibrate", "-c", wrong)
	var found struct {
		Mount struct {
			X, Y, Z, Yaw float64
			Mirror       bool
		}
	}
	err := yaml.Unmarshal([]byte(printed), &found)
	if m := found.Mount; err != nil || math.Hypot(m.X, m.Y+0.5) > 0.03 || m.Z != 0.9 || math.Abs(m.Yaw-110) > 1 || !m.Mirror {
		t.Fatalf("%v\n%s", err, printed)
	}
	recording := testenv.Write(t, filepath.Join(folder, "take.jsonl"), parley(t, true, "sense", "-c", wrong))
	if again := parley(t, true, "calibrate", "-c", wrong, recording); again != printed {
		t.Errorf("from a recording:\n%s", again)
	}
	t.Log(printed, parley(t, true, "doctor", "-c", config(printed)))
}

func TestDoctorWithNoConfigListsTheMissingModels(t *testing.T) {
	t.Setenv("PARLEY_CACHE", t.TempDir())
	if report := parley(t, true, "doctor"); !strings.Contains(report, "Whisper base (Apache-2.0) is not installed") {
		t.Error(report)
	}
}

func TestDoctorSaysWhatToDoAboutEachLiveSensor(t *testing.T) {
	config := testenv.File(t, "parley.yaml", fmt.Sprintf("sensors: [{plugin: camera, options: {input: /dev/video-unplugged}}, "+
		"{plugin: ros, options: {url: 'ws://%s'}}, {plugin: odas, options: {listen: %q}}]", testenv.FreeAddress(t), testenv.FreeAddress(t)))
	// On a busy machine, the sensors may take longer to start than the first try allows.
	var report string
	for _, length := range []string{"1s", "5s", "30s"} {
		report = parley(t, false, "doctor", "-c", config, "--for", length)
		if strings.Contains(report, "there is no camera") && strings.Contains(report, "ros2 launch") && strings.Contains(report, "start odaslive") {
			return
		}
	}
	t.Error(report)
}
