/*
 * Leases, claims, fences, drains and revocations: two nodes, PostgreSQL, one Machine.
 *
 * `go test` checks it. For a short run that shows what a mistake leads to, in a scratch directory:
 *
 *   spin -DBUG=no_deadline_check -run -bfs ownership.pml && spin -DBUG=no_deadline_check -t -p ownership.pml
 *
 * A run starts in a storm. Time may pass between any two steps, so a node may be
 * paused anywhere and a message delayed for any time. Requests and replies are
 * lost, repeated and reordered, nodes crash, tunnels break, copies of the relay
 * dial both nodes, and the operator acts. Safety must hold throughout.
 *
 * With LIVENESS, the storm may give way to a calm, in which one node may stay
 * frozen for good. For the other, whatever is resent arrives before the next
 * tick. That is all the fairness there is; a lease cannot be kept with less.
 *
 * Bounds: the settings below, one Machine, one relay connection per node at a time,
 * and one forward step of PostgreSQL's clock. Orders go to node A only, since the
 * nodes are alike. Time, renewals, connections and incarnations are unbounded.
 *
 * Abstractions:
 *  - Every time is kept as the ticks left until it, and stops at 0.
 *  - A write is dispatched when it passes the deadline check. It may land later.
 *  - A node's next incarnation starts once the last one's lease is over, and reuses
 *    its place. The other node stands for a successor that starts sooner.
 *  - A connection's id is `latest` or `earlier`, from its node's point of view.
 *  - One SQL statement is one step. A transaction is two, with the route's row locked
 *    in between. COMMIT is sent only after the first, so a request that was abandoned
 *    before then has no effect. PostgreSQL loses no commit and its clock never goes back.
 *  - There is no hop. A wake is a renewal that comes early, a forwarded revocation is
 *    one that the owner starts, and a failed ping is a tunnel that breaks.
 *  - A revocation raises the revision, and the relay may be enrolled again at once.
 */

#ifndef L
#define L 3            /* the lease, in ticks */
#endif
#ifndef S
#define S 1            /* the margin */
#endif
#ifndef STEP
#define STEP S         /* how far PostgreSQL's clock may step forward */
#endif
#ifndef RENEWALS
#define RENEWALS 1     /* renewals in flight: 1 is A's, while B's take one step; 2 adds B's; 3 a second of A's */
#endif
#ifndef EPOCHS
#define EPOCHS 0       /* epochs are counted this far; claims go on beyond */
#endif
#ifndef ORDERS
#define ORDERS 0       /* 1: the operator may drain and fence */
#endif
#ifndef REVOCATIONS
#define REVOCATIONS 0  /* how often access may be withdrawn */
#endif
#ifndef BUG
#define BUG none       /* one of the mistakes below, which the checker must find */
#endif

mtype:bug = {
	none,
	clock_read_after_reply, no_deadline_check, expired_lease_renewed,
	release_before_barrier, release_of_any_connection, release_resets_epoch, release_sent_once,
	fence_shortens_lease, fenced_lease_renewed,
	orders_lost_with_lease, order_overtakes_claim, renewal_omits_orders,
	release_before_revocation_commits, revocation_never_pending, stale_revision_accepted,
	withdrawal_misses_new_claim, renewal_omits_withdrawals,
	lock_never_times_out, loss_never_ends
};
#define broken(bug) (BUG == bug)

#define A 0
#define B 1
#define NOBODY 2

/* ---- PostgreSQL ---- */

mtype:orders = { serve, drain, fence };
mtype:id = { latest, earlier };
mtype:tx = { free, claim_tx, revise_tx };

byte lease[2];                    /* incarnations.expires_at */
mtype:orders orders[2] = serve;   /* nodes.orders */
byte owner = NOBODY;              /* routes.owner */
mtype:id owner_id = latest;       /* routes.connection */
byte epoch, revision;
bool withdrawn;                   /* the claim has a row in withdrawals */
mtype:tx lock = free;             /* the transaction that has locked the route */
byte locker = NOBODY;
bool stepped;

#define leased(n)    (n != NOBODY && lease[n] > 0)
#define owns(n)      (owner == n && lease[n] > 0)
#define has_claim(n) (owner == n && owner_id == latest)
#define pending      (withdrawn && leased(owner))

/* ---- Nodes ---- */

mtype:life = { joining, running, stopped };
mtype:link = {
	unconnected,
	claiming,    /* authenticated, and asking for the claim */
	in_doubt,    /* the same, after an attempt that went unanswered */
	committing,  /* COMMIT is on its way */
	won,         /* its reply is on its way */
	open,
	kept,        /* barred for a revocation, with the claim kept */
	barred       /* closed, and asking for the release */
};

typedef Incarnation {
	mtype:life life = joining;
	byte deadline;
	bool draining;
	mtype:link link = unconnected;
	byte link_revision, link_epoch
};
Incarnation node[2];

/* A grant or renewal in flight. Node n uses place n, and A's second one place 2. */
mtype:flight = { idle, asked, granted, refused };
typedef Renewal {
	mtype:flight flight = idle;
	byte worth;            /* b0 + L - S */
	bool says_drain, says_withdrawn
};
#if RENEWALS == 3
#define PLACES 3
#else
#define PLACES 2
#endif
Renewal renewal[PLACES];

#define may_act(n)      (node[n].deadline > 0)
#define can_dispatch(n) (node[n].link == open && (may_act(n) || broken(no_deadline_check)))

/* ---- Storm and calm ---- */

bool calm;
byte frozen = NOBODY;
bool relay_waits;      /* in the calm, the relay dials once per tick */
#define storm (!calm)
#define awake(n) (frozen != n)

/* ---- Safety ---- */

/* These only record what a step did. The protocol never reads them. */
bool lease_revived, fenced_lease_changed, epoch_reused, slipped_in, came_back;
byte last_opened_epoch;

#define by_owner(n)      (!can_dispatch(n) || has_claim(n) && lease[n] > 0)
#define with_access(n)   (!can_dispatch(n) || node[n].link_revision == revision || pending)

/* Two nodes are never able to dispatch at once. */
#define ONE_DISPATCHER     (!(can_dispatch(A) && can_dispatch(B)))
/* One that is able has the claim and a live lease, as PostgreSQL sees them. */
#define OWNER_DISPATCHES   (by_owner(A) && by_owner(B))
/* Each connection opens under a higher epoch than the one before. */
#define EPOCHS_RISE        (!epoch_reused)
/* An expired lease never comes back. */
#define EXPIRY_IS_FINAL    (!lease_revived)
/* From the operator's fence on, only its holder can move a lease's end. */
#define FENCE_KEEPS_EXPIRY (!fenced_lease_changed)
/* Between a revocation's barrier and its commit, nobody claims under the old
   revision, unless the owner has lost its lease. */
#define NO_RELAY_SLIPS_IN  (!slipped_in)
/* Once a revocation is no longer pending, nothing is dispatched under an older revision. */
#define REVOKED_IS_CLOSED  (with_access(A) && with_access(B))
/* A drained or fenced process gets no new claim and no new lease. */
#define STAYS_OUT          (!came_back)

/* ---- Liveness: in the calm, each comes to hold for good ---- */

#define available(n) (awake(n) && orders[n] == serve)
#define serving(n)   (awake(n) && can_dispatch(n))

#define GETS_AN_OWNER   (serving(A) || serving(B) || !available(A) && !available(B))
#define DRAIN_ENDS      (orders[A] == serve || !owns(A)) /* a fence too */
#define REVOCATION_ENDS (!pending)

#ifdef LIVENESS
#ifndef GOAL
#define GOAL (GETS_AN_OWNER && DRAIN_ENDS && REVOCATION_ENDS)
#endif
ltl settles { <> [] (calm -> GOAL) }
#endif

/* ---- SQL ---- */

#define when(condition, action) if :: condition -> action :: else fi

/* Every change of a lease but its grant, its surrender and the passing of time. */
inline set_lease(n, left) {
	when(lease[n] == 0 && left > 0, lease_revived = true);
	when(orders[n] == fence && left != lease[n], fenced_lease_changed = true);
	lease[n] = left
}

#define renewable(n) ((lease[n] > 0 || broken(expired_lease_renewed)) && \
                      (orders[n] != fence || broken(fenced_lease_renewed)))
#define grantable(n) (orders[n] == serve || broken(orders_lost_with_lease))

inline set_owner(n) { owner = n; owner_id = latest; withdrawn = false }

inline release_route(n, id) {
	if
	:: owner == n && (owner_id == id || broken(release_of_any_connection)) ->
		set_owner(NOBODY);
		when(broken(release_resets_epoch), epoch = 0)
	:: else
	fi
}

/* A claim that stands is kept, and the change is pending until it is released or its lease ends. */
inline revise() {
	revision++;
	withdrawn = owner != NOBODY && !broken(revocation_never_pending)
}

inline unlock() { lock = free; locker = NOBODY }

/* ---- Leases ---- */

inline forget(r) {
	renewal[r].flight = idle; renewal[r].worth = 0;
	renewal[r].says_drain = false; renewal[r].says_withdrawn = false
}

inline hear(n, r) {
	when(broken(clock_read_after_reply), renewal[r].worth = L - S);
	if
	:: renewal[r].flight == refused -> node[n].deadline = 0
	:: else ->
		/* A reply that comes after the deadline changes nothing. */
		when((node[n].life == joining || may_act(n)) && renewal[r].worth > node[n].deadline,
			node[n].deadline = renewal[r].worth);
		node[n].life = running;
		when(renewal[r].says_drain, node[n].draining = true);
		/* It reaches a claim whose own reply is still on its way, too. */
		if
		:: !renewal[r].says_withdrawn || node[n].link == unconnected || node[n].link == kept
		:: renewal[r].says_withdrawn && node[n].link == won && broken(withdrawal_misses_new_claim) -> release_route(n, latest)
		:: else -> node[n].link = barred; node[n].link_epoch = 0
		fi
	fi
}

#define n (_pid % 2)
#define me node[n]
#define mine renewal[_pid]
#define replied (mine.flight == granted || mine.flight == refused)
#define due (me.life == joining && _pid == n && lease[n] == 0 && grantable(n) || \
             may_act(n) && (storm || me.deadline < L - S))

/* The clock is read first. */
inline ask() { mine.flight = asked; mine.worth = L - S }

inline answer() {
	if
	:: me.life == joining && grantable(n) ->
		when(orders[n] != serve, came_back = true);
		lease[n] = L; mine.flight = granted
	:: me.life == running && renewable(n) -> set_lease(n, L); mine.flight = granted
	:: else -> mine.flight = refused; mine.worth = 0
	fi;
	mine.says_drain = mine.flight == granted && orders[n] == drain && !broken(renewal_omits_orders);
	mine.says_withdrawn = mine.flight == granted && withdrawn && has_claim(n) && !broken(renewal_omits_withdrawals)
}

active [PLACES] proctype Renewer() {
end:	do
	:: d_step { awake(n) && mine.flight == idle && due && _pid < RENEWALS -> ask() }
	:: d_step { awake(n) && mine.flight == asked -> answer() }
	:: d_step { awake(n) && replied -> hear(n, _pid); forget(_pid) }
	/* B's renewal as one step, which keeps a search small. */
	:: d_step { awake(n) && due && _pid >= RENEWALS -> ask(); answer(); hear(n, _pid); forget(_pid) }

	/* A reply comes and will come again; a request or a reply is lost. */
	:: d_step { storm && replied -> hear(n, _pid) }
	:: d_step { (storm || broken(loss_never_ends)) && mine.flight != idle -> forget(_pid) }
	/* Any renewal that was repeated or given up on may still arrive. */
	:: d_step { storm && me.life != joining && renewable(n) -> set_lease(n, L) }
	od
}

#undef n
#define n (_pid - PLACES)

/* ---- Connections ---- */

#define may_claim(n) (lease[n] > 0 && orders[n] == serve && \
                      (node[n].link_revision == revision || broken(stale_revision_accepted)))
#define keeps_barred_claim(n) (node[n].link == kept && node[n].link_revision == revision && lease[n] > 0)

inline hang_up() { me.link = unconnected; me.link_revision = 0; me.link_epoch = 0 }

active [2] proctype Node() {
end:	do
	/* -- The fence -- */
	:: d_step { /* The deadline is noticed, perhaps late; or the node stops or crashes. */
		awake(n) && me.life == running && (!may_act(n) || storm) ->
		me.life = stopped; me.deadline = 0; me.draining = false; hang_up();
		forget(n);
		when(n == A && PLACES == 3, forget(PLACES - 1))
	}
	:: d_step { storm && me.life == stopped && lease[n] > 0 -> lease[n] = 0 } /* the surrender, which nothing relies on */
	:: d_step { /* The next incarnation. */
		awake(n) && me.life == stopped && lease[n] == 0 && locker != n ->
		me.life = joining;
		when(owner == n, set_owner(NOBODY))
	}

	/* -- Claiming -- */
	:: d_step { /* A relay is authenticated, under the revision of this moment. */
		awake(n) && may_act(n) && !me.draining && me.link == unconnected &&
		(storm || !relay_waits && !serving(1 - n)) ->
		me.link = claiming; me.link_revision = revision; relay_waits = calm;
		/* What named this node's latest connection now names an earlier one. */
		when(owner == n, owner_id = earlier);
		renewal[n].says_withdrawn = false;
		when(n == A && PLACES == 3, renewal[PLACES - 1].says_withdrawn = false)
	}
	:: d_step { /* BEGIN; SELECT claim_route(…) */
		awake(n) && (me.link == claiming || me.link == in_doubt) && lock == free ->
		if
		:: may_claim(n) && has_claim(n) -> me.link = won; me.link_epoch = epoch
		:: may_claim(n) && !leased(owner) ->
			lock = claim_tx; locker = n; me.link = committing;
			when(keeps_barred_claim(1 - n), slipped_in = true)
		:: else -> /* Refused. An earlier attempt may have committed all the same. */
			if
			:: me.link == in_doubt -> me.link = barred
			:: else -> hang_up()
			fi
		fi
	}
	:: d_step { /* COMMIT, whether or not the node still waits for it. */
		awake(n) && lock == claim_tx && locker == n ->
		set_owner(n); unlock();
		when(epoch < EPOCHS, epoch++);
		when(orders[n] != serve, came_back = true);
		when(me.link == committing, me.link = won; me.link_epoch = epoch)
	}
	:: d_step { /* The reply arrives. */
		awake(n) && me.link == won ->
		me.link = open;
		if
		:: may_act(n) ->
			when(me.link_epoch <= last_opened_epoch && me.link_epoch < EPOCHS, epoch_reused = true);
			last_opened_epoch = me.link_epoch
		:: else -> me.link = barred
		fi;
		me.link_epoch = 0
	}
	:: d_step { /* No answer in time. */
		awake(n) && (storm && (me.link == committing || me.link == won) || me.link == committing && locker != n) ->
		me.link = in_doubt; me.link_epoch = 0
	}
	:: d_step { storm && me.link == in_doubt -> me.link = barred } /* It stops asking. */

	/* -- Releasing: after a drain order or a broken tunnel, the barrier comes first. -- */
	:: d_step { awake(n) && me.link == open && (me.draining || storm) -> me.link = barred }
	:: d_step { awake(n) && me.link == barred && lock == free -> release_route(n, latest); hang_up() }
	:: d_step { storm && me.link == barred && lock == free -> release_route(n, latest) } /* the reply is lost */
	:: d_step { storm && lock == free -> release_route(n, earlier) }                     /* an old one arrives */
	:: d_step { broken(release_before_barrier) && me.link == open && me.draining && lock == free -> release_route(n, latest) }
	:: d_step { broken(release_sent_once) && storm && me.link == barred && locker != n -> hang_up() }

	/* -- A revocation at the owner: bar, keep the claim, commit, release. -- */
	:: d_step { storm && me.link == open && revision < REVOCATIONS -> me.link = kept }
	:: d_step { awake(n) && me.link == kept && lock == free && revision < REVOCATIONS -> lock = revise_tx; locker = n }
	:: d_step {
		awake(n) && lock == revise_tx && locker == n ->
		revise(); unlock();
		when(me.link == kept, me.link = barred)
	}
	/* It gives up. If COMMIT was sent, the release waits for the outcome at the lock. */
	:: d_step { awake(n) && me.link == kept -> me.link = barred }
	:: d_step { broken(release_before_revocation_commits) && me.link == kept && lock == free -> release_route(n, latest) }
	od
}

#undef n

/* ---- Time and the operator ---- */

inline pass(time, ticks) { time = (time > ticks -> time - ticks : 0) }

inline tick() {
	pass(lease[A], 1); pass(node[A].deadline, 1);
	pass(lease[B], 1); pass(node[B].deadline, 1);
	pass(renewal[A].worth, 1); pass(renewal[B].worth, 1);
	when(PLACES == 3, pass(renewal[PLACES - 1].worth, 1));
	relay_waits = false
}

active proctype World() {
	do
	:: d_step { storm -> tick() }
	/* PostgreSQL's clock steps forward. */
	:: d_step { storm && STEP > 0 && !stepped -> stepped = true; pass(lease[A], STEP); pass(lease[B], STEP) }
	/* A transaction aborts: its connection broke, or its node fell silent. */
	:: d_step { lock != free && (storm || !awake(locker) && !broken(lock_never_times_out)) -> unlock() }

	/* An order waits for a claim that has already read the node's row. */
	:: d_step {
		ORDERS && storm && orders[A] == serve && (lock != claim_tx || locker != A || broken(order_overtakes_claim)) ->
		orders[A] = drain
	}
	:: d_step {
		ORDERS && storm && orders[A] != fence && (lock != claim_tx || locker != A || broken(order_overtakes_claim)) ->
		orders[A] = fence;
		when(broken(fence_shortens_lease), set_lease(A, 0))
	}
	/* A revocation that found no owner, or could not reach it. */
	:: d_step { storm && revision < REVOCATIONS && lock == free -> revise() }

#ifdef LIVENESS
	:: d_step { storm -> calm = true }
	/* To the others, a frozen node is one that has stopped and given up nothing. */
	:: d_step { storm && node[A].life == stopped -> calm = true; frozen = A }
	:: d_step { storm && node[B].life == stopped -> calm = true; frozen = B }
	/* In the calm, time passes only when nobody has anything left to do. */
	:: calm && timeout -> d_step { tick() }
#endif
	od
}

/* ---- Observers ---- */

#define holds(property) :: d_step { !property -> printf(#property); assert(false) }

active proctype Safety() {
end:	do
#ifdef INVARIANT
	holds(INVARIANT)
#else
	holds(ONE_DISPATCHER)
	holds(OWNER_DISPATCHES)
	holds(EPOCHS_RISE)
	holds(EXPIRY_IS_FINAL)
	holds(FENCE_KEEPS_EXPIRY)
	holds(NO_RELAY_SLIPS_IN)
	holds(REVOKED_IS_CLOSED)
	holds(STAYS_OUT)
#endif
	od
}

/* The properties would mean little if these never happened. pan lists any as
   unreached, which it would not do inside a d_step. */
#define reaches(what, state) :: atomic { state -> printf(what) }

#ifndef LIVENESS
active proctype Witness() {
end:	do
	reaches("B takes over while A, paused, still has its socket", node[A].link == open && can_dispatch(B))
	reaches("A takes over from B", node[B].link == open && can_dispatch(A))
	reaches("a renewal succeeds, but its reply misses the deadline",
		renewal[A].flight == granted && node[A].life == running && !may_act(A) && lease[A] > 0)
	reaches("a clock step has used up the margin", can_dispatch(A) && lease[A] == node[A].deadline)
	reaches("a claim has committed and its reply is lost", node[A].link == in_doubt && has_claim(A))
	reaches("a claim is given up while its COMMIT is on its way", node[A].link == barred && lock == claim_tx && locker == A)
	reaches("a claim is about to commit after its lease has ended", lock == claim_tx && lease[locker] == 0)
#if RENEWALS == 3
	reaches("one renewal's reply overtakes another's",
		renewal[A].flight == granted && renewal[A].worth > 0 && renewal[A].worth < node[A].deadline)
#endif
#if EPOCHS
	reaches("the last counted epoch opens", last_opened_epoch == EPOCHS)
#endif
#if ORDERS
	reaches("A dispatches, unaware of its fence", orders[A] == fence && can_dispatch(A))
	reaches("A is drained and keeps its lease, and B serves", node[A].draining && may_act(A) && can_dispatch(B))
	reaches("A hears of a drain before its claim's reply", node[A].draining && node[A].link == won)
#endif
#if REVOCATIONS
	reaches("A dispatches under a pending revocation", can_dispatch(A) && node[A].link_revision < revision)
	reaches("a relay asks B while A keeps its barred claim", node[A].link == kept && owns(A) && node[B].link == claiming)
	reaches("A loses its lease between barrier and commit, and B serves the old revision",
		node[A].link == kept && can_dispatch(B) && revision == 0)
	reaches("a relay authenticated before the revocation asks after it", node[B].link == claiming && node[B].link_revision < revision)
	reaches("the last revision is served", can_dispatch(B) && node[B].link_revision == REVOCATIONS)
#endif
	od
}
#endif
