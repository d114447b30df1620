package throttle

// place is where an item is in its ranking.
type place struct{ index int }

func (p *place) MoveTo(index int) { p.index = index }

// ranking is for container/heap, and keeps the item that outranks all others first.
type ranking[T interface {
	Outranks(T) bool
	MoveTo(int)
}] []T

func (r *ranking[T]) Len() int           { return len(*r) }
func (r *ranking[T]) Less(i, j int) bool { return (*r)[i].Outranks((*r)[j]) }

func (r *ranking[T]) Swap(i, j int) {
	items := *r
	items[i], items[j] = items[j], items[i]
	items[i].MoveTo(i)
	items[j].MoveTo(j)
}

func (r *ranking[T]) Push(added any) {
	item, _ := added.(T)
	item.MoveTo(len(*r))
	*r = append(*r, item)
}

func (r *ranking[T]) Pop() any {
	last := len(*r) - 1
	item := (*r)[last]
	clear((*r)[last:])
	*r = (*r)[:last]
	return item
}
