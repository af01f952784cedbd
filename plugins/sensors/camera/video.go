package camera

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/plugins/sensors/internal/pace"
)

// How long a source may give no picture before it counts as gone.
const (
	liveStall = 10 * time.Second
	fileStall = time.Minute
)

// video is a running ffmpeg. Live, it keeps only the newest picture; on the stream clock it waits for each to be taken.
type video struct {
	source   source
	pictures chan *picture
	spare    chan *picture
	cancel   context.CancelFunc
	// err is why pictures was closed.
	err error
}

func ffmpegArgs(s source, o Options) []string {
	// The fps filter numbers the frames on the source's own clock. The scale filter also makes pixels square.
	filters := fmt.Sprintf("fps=%g:start_time=0:eof_action=pass,"+
		"scale=w='2*trunc(min(%d,iw*sar)/2)':h='2*trunc(ow/dar/2)':flags=area:out_range=tv", o.FPS, o.Width)
	if !s.finite {
		filters = "setpts=PTS-STARTPTS," + filters
	}
	return slices.Concat(
		[]string{"-nostdin", "-loglevel", "error", "-threads", "1", "-filter_threads", "1"}, s.args, o.InputArgs,
		[]string{"-i", s.address, "-an", "-sn", "-vf", filters, "-pix_fmt", "yuv420p", "-f", "yuv4mpegpipe", "-flush_packets", "1", "-"})
}

func startVideo(ctx context.Context, s source, o Options, streamClock bool) (*video, error) {
	ctx, cancel := context.WithCancel(ctx)
	ffmpeg := exec.CommandContext(ctx, "ffmpeg", ffmpegArgs(s, o)...)
	var complaints tail
	ffmpeg.Stderr, ffmpeg.WaitDelay = &complaints, time.Second
	output, err := ffmpeg.StdoutPipe()
	if err == nil {
		err = ffmpeg.Start()
	}
	if err != nil {
		cancel()
		if errors.Is(err, exec.ErrNotFound) {
			err = errors.New("ffmpeg is not on the PATH: install it (apt install ffmpeg, or brew install ffmpeg)")
		}
		return nil, err
	}
	v := &video{source: s, pictures: make(chan *picture, 1), spare: make(chan *picture, 3), cancel: cancel}
	go func() {
		defer close(v.pictures)
		count, err := v.read(ctx, bufio.NewReader(output), o.FPS, streamClock)
		output.Close()
		exit := ffmpeg.Wait()
		switch {
		case ctx.Err() != nil:
			v.err = ctx.Err()
		case !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
			v.err = fmt.Errorf("%s: %w", s.name, err)
		case exit == nil && s.finite && count > 0:
			v.err = io.EOF
		case count > 0:
			v.err = fmt.Errorf("%s stopped sending pictures%s: %s", s.name, complaints.last(s), s.advice)
		default:
			v.err = fmt.Errorf("%s gave no picture%s: %s", s.name, complaints.last(s), s.advice)
		}
	}()
	return v, nil
}

func (v *video) read(ctx context.Context, stream *bufio.Reader, fps float64, streamClock bool) (count int, err error) {
	width, height, err := readHeader(stream)
	if err != nil {
		return 0, err
	}
	pacer := pace.New(streamClock || !v.source.finite)
	for ; ; count++ {
		var p *picture
		select {
		case p = <-v.spare:
		default:
			p = newPicture(width, height)
		}
		p.number = count
		if err := errors.Join(p.read(stream), pacer.Wait(ctx, float64(count)/fps)); err != nil {
			return count, err
		}
		if !streamClock {
			select {
			case stale := <-v.pictures:
				v.recycle(stale)
			default:
			}
		}
		select {
		case v.pictures <- p:
		case <-ctx.Done():
		}
	}
}

// next returns io.EOF at the end of a file.
func (v *video) next() (*picture, error) {
	stall := liveStall
	if v.source.finite {
		stall = fileStall
	}
	select {
	case p, ok := <-v.pictures:
		if !ok {
			return nil, v.err
		}
		return p, nil
	case <-time.After(stall):
		return nil, fmt.Errorf("%s has sent no picture for %v: %s", v.source.name, stall, v.source.advice)
	}
}

func (v *video) recycle(p *picture) {
	select {
	case v.spare <- p:
	default:
	}
}

// stop returns once ffmpeg has let go of the device.
func (v *video) stop() {
	v.cancel()
	for range v.pictures {
	}
}

// tail keeps the end of what ffmpeg complains about.
type tail struct{ text []byte }

func (t *tail) Write(p []byte) (int, error) {
	const keep = 8 << 10
	t.text = append(t.text[max(0, len(t.text)-keep):], p...)
	return len(p), nil
}

// last is the final complaint, in brackets, or nothing.
func (t *tail) last(s source) string {
	text := strings.TrimSpace(s.hide(string(t.text)))
	if text == "" {
		return ""
	}
	return " (ffmpeg: " + strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:]) + ")"
}
