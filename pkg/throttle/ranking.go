package throttle

// place is where an item is in its ranking.
type place struct{ index int }

func (p *place) moveTo(index int) { p.index = index }

// ranking is for container/heap, and keeps the item that outranks all others first.
type ranking[T interface {
	outranks(T) bool
	moveTo(int)
}] []T

func (r *ranking[T]) Len() int           { return len(*r) }
func (r *ranking[T]) Less(i, j int) bool { return (*r)[i].outranks((*r)[j]) }

func (r *ranking[T]) Swap(i, j int) {
	items := *r
	items[i], items[j] = items[j], items[i]
	items[i].moveTo(i)
	items[j].moveTo(j)
}

func (r *ranking[T]) Push(added any) {
	item, _ := added.(T)
	item.moveTo(len(*r))
	*r = append(*r, item)
}

func (r *ranking[T]) Pop() any {
	last := len(*r) - 1
	item := (*r)[last]
	clear((*r)[last:])
	*r = (*r)[:last]
	return item
}
