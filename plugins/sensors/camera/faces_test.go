package camera

import (
	"math"
	"testing"

	"github.com/parley/parley/contracts"
)

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("drawing and analysing pictures is slow under the race detector, and uses one goroutine")
	}
}

func within(t *testing.T, what string, got, low, high float64) {
	t.Helper()
	if got < low || got > high {
		t.Errorf("%s is %.3g, not from %.3g to %.3g", what, got, low, high)
	}
}

func distance(f *contracts.Face) float64 { return math.Hypot(math.Hypot(f.GetX(), f.GetY()), f.GetZ()) }

func TestAFaceIsPlacedInTheSensorsFrame(t *testing.T) {
	skipIfShort(t)
	// At 70° the focal length is 457 pixels. Eyes 63 mm apart, 42 pixels in the portrait, are then 0.69 m away.
	ahead := onlyFace(t, sitter{x: 320, y: 240, scale: 1}, "null")
	within(t, "the distance", distance(ahead), 0.6, 0.8)
	within(t, "the turn from the camera", aside(ahead), -6, 6)

	upperLeft := onlyFace(t, sitter{x: 120, y: 140, scale: 0.5}, "null")
	within(t, "y over x", upperLeft.GetY()/upperLeft.GetX(), 200.0/457-0.02, 200.0/457+0.02)
	within(t, "z over x", upperLeft.GetZ()/upperLeft.GetX(), 100.0/457-0.02, 100.0/457+0.02)
	within(t, "the turn from the camera", aside(upperLeft), -8, 8)
	within(t, "the depth at half the size", upperLeft.GetX(), 1.3, 1.7)
}

func TestAMirroredPictureGivesTheMirroredYaw(t *testing.T) {
	for _, s := range []sitter{{x: 200, y: 240, scale: 1, turn: 35}, {x: 480, y: 200, scale: 0.6, turn: -25}} {
		face, mirrored := onlyFace(t, s, "null"), onlyFace(t, s, "hflip")
		t.Logf("turned %v°: yaw %v, mirrored %v", s.turn, face.GetYaw(), mirrored.GetYaw())
		within(t, "the share of the turn that is seen", aside(face)/s.turn, 0.5, 1.2)
		within(t, "the sum of the yaws", math.Remainder(face.GetYaw()+mirrored.GetYaw(), 360), -5, 5)
		within(t, "the sum of the bearings", bearing(face)+bearing(mirrored), -0.5, 0.5)
	}
}

func TestPitchAndMouth(t *testing.T) {
	skipIfShort(t)
	rest := onlyFace(t, sitter{x: 320, y: 240, scale: 1}, "null")
	down := onlyFace(t, sitter{x: 320, y: 240, scale: 1, nod: 20}, "null")
	open := onlyFace(t, sitter{x: 320, y: 240, scale: 1, jaw: 10}, "null")
	within(t, "a nod of 20°", down.GetPitch()-rest.GetPitch(), -28, -10)
	within(t, "a jaw dropped by 15 mm", open.GetMouth()-rest.GetMouth(), 0.25, 0.65)
}

// trio is three people who sway, turn and talk.
func trio(frame int) []sitter {
	wave := math.Sin(float64(frame) / 4)
	return []sitter{
		{x: 110 + 25*wave, y: 220, scale: 0.8, jaw: float64(frame % 3 * 4)},
		{x: 320, y: 250 + 15*wave, scale: 0.45, turn: 25 * wave},
		{x: 530 - 25*wave, y: 230, scale: 0.7},
	}
}

func TestTracksFollowPeopleAndSurviveABlink(t *testing.T) {
	skipIfShort(t)
	hidden := func(frame int) bool { return frame >= 8 && frame < 12 }
	frames := sense(t, film(t, 24, "null", func(frame int) []sitter {
		if hidden(frame) {
			return trio(frame)[:2]
		}
		return trio(frame)
	}), "")
	if len(frames) != 24 {
		t.Fatalf("%d frames", len(frames))
	}
	seats := map[string]int{}
	for i, faces := range frames {
		if hidden(i) && len(faces) != 2 || (i < 8 || i >= 16) && len(faces) != 3 {
			t.Errorf("frame %d has %d faces", i, len(faces))
		}
		for _, face := range faces {
			seat := int(math.Round(bearing(face) / 25))
			if was, known := seats[face.Track]; known && was != seat {
				t.Errorf("track %s went from seat %d to %d", face.Track, was, seat)
			}
			seats[face.Track] = seat
		}
	}
	if len(seats) != 3 {
		t.Errorf("tracks: %v", seats)
	}
}

func TestTheNearestFacesAreKept(t *testing.T) {
	skipIfShort(t)
	frames := sense(t, film(t, 8, "null", trio), `,"max_faces":2`)
	last := frames[len(frames)-1]
	if len(last) != 2 || distance(last[0]) > 1.4 || distance(last[1]) > 1.4 {
		t.Fatalf("kept %v", last)
	}
}

func TestADistantNewcomerIsFound(t *testing.T) {
	skipIfShort(t)
	frames := sense(t, film(t, 24, "null", func(frame int) []sitter {
		return []sitter{{x: 480, y: 130, scale: 0.3}}[:min(frame, 1)]
	}), "")
	if len(frames[0]) != 0 || len(frames[23]) != 1 {
		t.Fatalf("first %v, last %v", frames[0], frames[23])
	}
	within(t, "the distance", distance(frames[23][0]), 2.2, 3.2)
}

func TestPicturesOfAnotherShapeAgree(t *testing.T) {
	skipIfShort(t)
	s := sitter{x: 160, y: 240, scale: 0.8}
	plain := onlyFace(t, s, "null")
	for _, filter := range []string{"scale=1280:960", "scale=480:480,setsar=4/3", "crop=640:360"} {
		face := onlyFace(t, s, filter)
		within(t, filter+": the bearing", bearing(face)-bearing(plain), -1, 1)
		within(t, filter+": the distance", distance(face)/distance(plain), 0.95, 1.05)
	}
}
