package camera

import (
	"bufio"
	"fmt"
	"io"
)

// maxPixels allows a 4K picture on its side.
const maxPixels = 4096 * 4096

// picture is a frame as video keeps it: a plane of brightness, then two of colour at half the width and height.
type picture struct {
	number, width, height int
	pixels                []byte
}

func newPicture(width, height int) *picture {
	return &picture{width: width, height: height, pixels: make([]byte, width*height*3/2)}
}

// readHeader reads the first line of a YUV4MPEG stream.
func readHeader(stream *bufio.Reader) (width, height int, err error) {
	line, err := stream.ReadSlice('\n')
	if err != nil {
		return 0, 0, err
	}
	if _, err := fmt.Sscanf(string(line), "YUV4MPEG2 W%d H%d", &width, &height); err != nil {
		return 0, 0, fmt.Errorf("ffmpeg wrote %.40q, not video: check input_args", line)
	}
	if width < 2 || height < 2 || width%2+height%2 != 0 || width > maxPixels/height {
		return 0, 0, fmt.Errorf("a picture of %d×%d cannot be analysed: lower width", width, height)
	}
	return width, height, nil
}

func (p *picture) read(stream *bufio.Reader) error {
	if _, err := stream.ReadSlice('\n'); err != nil {
		return err
	}
	_, err := io.ReadFull(stream, p.pixels)
	return err
}

// black is true where a sample of the pixels holds nothing but noise in the dark.
func (p *picture) black() bool {
	const stride, darkest = 101, 32
	for i := 0; i < p.width*p.height; i += stride {
		if p.pixels[i] > darkest {
			return false
		}
	}
	return true
}
