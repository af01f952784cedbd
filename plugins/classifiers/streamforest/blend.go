package streamforest

// blend is our own recipe.
func (t *training) blend() (*parts, error) {
	p := &parts{bank: t.pointBank()}
	return p, t.boost(p)
}
