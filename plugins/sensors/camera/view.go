package camera

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/spatial/r3"
)

// side is the width and height, in pixels, of what both models take.
const side = 192

// view is a square window on what the camera sees, in the camera's frame: x right, y down, z ahead.
// The ray through its point (u, v), each from -½ to ½, is centre + u·right + v·down.
type view struct{ centre, right, down r3.Vec }

// flatView is a square of the picture itself. Its centre and size are in focal lengths.
func flatView(x, y, size float64) view {
	return view{r3.Vec{X: x, Y: y, Z: 1}, r3.Vec{X: size}, r3.Vec{Y: size}}
}

// aimedView is what the camera would see if it turned to a ray and rolled until level was horizontal.
// That undoes the stretch of a face at the edge of a wide picture.
func aimedView(ray, level r3.Vec, size float64) view {
	centre := r3.Unit(ray)
	down := r3.Unit(r3.Cross(centre, level))
	return view{centre, r3.Scale(size, r3.Cross(down, centre)), r3.Scale(size, down)}
}

func (w view) ray(u, v float64) r3.Vec {
	return r3.Add(w.centre, r3.Add(r3.Scale(u, w.right), r3.Scale(v, w.down)))
}

func (w view) size() float64 { return r3.Norm(w.right) }

// apart is the distance between two aimed views, in sizes of the larger.
func (w view) apart(other view) float64 {
	return r3.Norm(r3.Sub(w.centre, other.centre)) / max(w.size(), other.size())
}

// lens is a pinhole camera's picture.
type lens struct {
	*picture
	// focal is in pixels.
	focal float64
}

func newLens(p *picture, fov float64) lens {
	return lens{p, float64(p.width) / 2 / math.Tan(fov/2*math.Pi/180)}
}

// render draws a view as three planes, red, green and blue, from black to 1. Outside the picture it is black.
func (l lens) render(w view, planes []float32, black float32) {
	const area = side * side
	width, height := l.width, l.height
	luma, blue, red := l.pixels[:width*height], l.pixels[width*height:], l.pixels[width*height*5/4:]
	lastX, lastY := float32(width-1), float32(height-1)
	// BT.601 at video range, scaled to the model's.
	gain := (1 - black) / 255
	lumaGain, lumaOffset := 1.164*gain, black-16*1.164*gain
	stepX, stepY, stepZ := l.project(r3.Scale(1.0/side, w.right))
	for row := range side {
		r, g, b := planes[row*side:][:side], planes[area+row*side:][:side], planes[2*area+row*side:][:side]
		rayX, rayY, rayZ := l.project(w.ray(0.5/side-0.5, (float64(row)+0.5)/side-0.5))
		for column := range side {
			along := float32(column)
			depth := 1 / (rayZ + along*stepZ)
			x, y := (rayX+along*stepX)*depth, (rayY+along*stepY)*depth
			if inside := depth > 0 && x >= 0 && y >= 0 && x < lastX && y < lastY; !inside {
				r[column], g[column], b[column] = black, black, black
				continue
			}
			left, top := int(x), int(y)
			across, below := x-float32(left), y-float32(top)
			at := top*width + left
			upper := float32(luma[at]) + across*float32(int(luma[at+1])-int(luma[at]))
			lower := float32(luma[at+width]) + across*float32(int(luma[at+width+1])-int(luma[at+width]))
			grey := (upper+below*(lower-upper))*lumaGain + lumaOffset
			at = int(y+0.5)>>1*(width>>1) + int(x+0.5)>>1
			u, v := float32(int(blue[at])-128)*gain, float32(int(red[at])-128)*gain
			r[column], g[column], b[column] = grey+1.596*v, grey-0.392*u-0.813*v, grey+2.017*u
		}
	}
}

// project gives a ray's pixel as (x/z, y/z).
func (l lens) project(ray r3.Vec) (x, y, z float32) {
	return float32(l.focal*ray.X + float64(l.width-1)/2*ray.Z), float32(l.focal*ray.Y + float64(l.height-1)/2*ray.Z), float32(ray.Z)
}

// whole is the view that holds all of the picture.
func (l lens) whole() view { return flatView(0, 0, float64(max(l.width, l.height))/l.focal) }

// tiles are overlapping views in which the detector finds distant faces: at nearly twice the detail of the whole,
// and at twice that again where the picture has the pixels for it.
func (l lens) tiles() []view {
	const fewestPixels = 300
	size := 0.57 * float64(max(l.width, l.height))
	tiles := l.tilesOf(size)
	if size/2 >= fewestPixels {
		tiles = append(tiles, l.tilesOf(size/2)...)
	}
	return tiles
}

func (l lens) tilesOf(size float64) (tiles []view) {
	centres := func(length int) []float64 {
		span := float64(length) - size
		if span <= 0 {
			return []float64{0}
		}
		return floats.Span(make([]float64, 1+int(math.Ceil(span/(0.85*size)))), -span/2, span/2)
	}
	for _, y := range centres(l.height) {
		for _, x := range centres(l.width) {
			tiles = append(tiles, flatView(x/l.focal, y/l.focal, size/l.focal))
		}
	}
	return tiles
}
