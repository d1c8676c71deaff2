; What Z3 is told of C's integers, bits and memory, in place of WP's own theories. Trusted;
; tests/test_wp_laws.py evaluates each law about integers on the operators of Python.

; Quantifiers are instantiated by their triggers alone, so a false goal ends at once in `unknown`.
(set-option :smt.mbqi false)
(set-option :warning false)
(set-option :smt.array.extensional false)
(set-option :smt.qi.eager_threshold 100)

; ---- Arithmetic
(define-fun c.min ((a Int) (b Int)) Int (ite (<= a b) a b))
(define-fun c.max ((a Int) (b Int)) Int (ite (<= a b) b a))
(define-fun n.times ((n Int) (a Int)) Int (* n a))
(define-fun n.div_by ((n Int) (a Int)) Int (ite (>= a 0) (div a n) (- (div (- a) n))))
(define-fun n.mod_by ((n Int) (a Int)) Int (ite (>= a 0) (mod a n) (- (mod (- a) n))))

; Those three are for numerals. Z3's own reasoning about other products can run for ever.
(declare-fun c.times (Int Int) Int)
(declare-fun c.div_by (Int Int) Int)
(declare-fun c.mod_by (Int Int) Int)
(assert (forall ((a Int) (b Int)) (!
  (and (= (c.times a b) (c.times b a)) (=> (= a 0) (= (c.times a b) 0))
       (=> (= a 1) (= (c.times a b) b))
       (=> (and (<= 1 a) (<= 0 b)) (<= b (c.times a b)))
       (=> (and (<= a 128) (<= 0 b)) (<= (c.times a b) (* 128 b)))
       (=> (and (<= a 65536) (<= 0 b)) (<= (c.times a b) (* 65536 b))))
  :pattern ((c.times a b)))))
(assert (forall ((a Int) (b Int) (c Int)) (!
  (and (=> (and (< a b) (<= 0 c)) (<= (+ (c.times a c) c) (c.times b c)))
       (=> (= (+ a 1) b) (= (+ (c.times a c) c) (c.times b c))))
  :pattern ((c.times a c) (c.times b c)))))
(assert (forall ((a Int) (b Int) (d Int) (c Int)) (!
  (=> (= (+ a b) d) (= (+ (c.times a c) (c.times b c)) (c.times d c)))
  :pattern ((c.times a c) (c.times b c) (c.times d c)))))
(define-fun c.divides ((b Int) (a Int)) Bool
  (=> (and (<= 0 a) (< 0 b))
      (and (<= 0 (c.div_by b a) a) (<= 0 (c.mod_by b a)) (< (c.mod_by b a) b)
           (= a (+ (c.times (c.div_by b a) b) (c.mod_by b a))))))
(assert (forall ((b Int) (a Int)) (! (c.divides b a) :pattern ((c.div_by b a)))))
(assert (forall ((b Int) (a Int)) (! (c.divides b a) :pattern ((c.mod_by b a)))))

; ---- Conversions. Of a value that is more than once round, only the range is known.
(define-fun c.wraps ((x Int) (y Int) (least Int) (size Int)) Bool
  (and (<= least y) (< y (+ least size))
       (=> (and (<= least x) (< x (+ least size))) (= y x))
       (=> (and (<= (- least size) x) (< x least)) (= y (+ x size)))
       (=> (and (<= (+ least size) x) (< x (+ least size size))) (= y (- x size)))))
(declare-fun c.to_uint8 (Int) Int)
(assert (forall ((x Int)) (! (c.wraps x (c.to_uint8 x) 0 256) :pattern ((c.to_uint8 x)))))
(declare-fun c.to_sint8 (Int) Int)
(assert (forall ((x Int)) (! (c.wraps x (c.to_sint8 x) (- 128) 256) :pattern ((c.to_sint8 x)))))
(declare-fun c.to_uint16 (Int) Int)
(assert (forall ((x Int)) (! (c.wraps x (c.to_uint16 x) 0 65536) :pattern ((c.to_uint16 x)))))
(declare-fun c.to_sint16 (Int) Int)
(assert (forall ((x Int)) (!
  (c.wraps x (c.to_sint16 x) (- 32768) 65536)
  :pattern ((c.to_sint16 x)))))
(declare-fun c.to_uint32 (Int) Int)
(assert (forall ((x Int)) (! (c.wraps x (c.to_uint32 x) 0 4294967296) :pattern ((c.to_uint32 x)))))
(declare-fun c.to_sint32 (Int) Int)
(assert (forall ((x Int)) (!
  (c.wraps x (c.to_sint32 x) (- 2147483648) 4294967296)
  :pattern ((c.to_sint32 x)))))
(declare-fun c.to_uint64 (Int) Int)
(assert (forall ((x Int)) (!
  (c.wraps x (c.to_uint64 x) 0 18446744073709551616)
  :pattern ((c.to_uint64 x)))))
(declare-fun c.to_sint64 (Int) Int)
(assert (forall ((x Int)) (!
  (c.wraps x (c.to_sint64 x) (- 9223372036854775808) 18446744073709551616)
  :pattern ((c.to_sint64 x)))))

; ---- Bits. A mask comes first, and is a numeral, so that Z3 works out c.digit as it instantiates.
(declare-fun c.bit (Int Int) Bool)
(declare-fun c.not (Int) Int)
(declare-fun c.and (Int Int) Int)
(declare-fun c.or (Int Int) Int)
(declare-fun c.xor (Int Int) Int)
(declare-fun c.shl (Int Int) Int)
(declare-fun c.shr (Int Int) Int)
(define-fun c.low ((k Int)) Bool (and (<= 0 k) (< k 14)))
(define-fun c.two_to ((k Int)) Int
  (ite (= k 0) 1 (ite (= k 1) 2 (ite (= k 2) 4 (ite (= k 3) 8
  (ite (= k 4) 16 (ite (= k 5) 32 (ite (= k 6) 64 (ite (= k 7) 128
  (ite (= k 8) 256 (ite (= k 9) 512 (ite (= k 10) 1024 (ite (= k 11) 2048
  (ite (= k 12) 4096 (ite (= k 13) 8192 0)))))))))))))))
(define-fun c.digit ((x Int) (k Int)) Bool (= (mod (div x (c.two_to k)) 2) 1))
(define-fun c.is32 ((x Int)) Bool (and (<= 0 x) (< x 4294967296)))
(define-fun c.known ((x Int) (k Int)) Bool (=> (c.low k) (= (c.bit x k) (c.digit x k))))
(define-fun c.both ((m Int) (x Int) (k Int)) Int
  (ite (and (c.digit m k) (c.bit x k)) (c.two_to k) 0))
(assert (forall ((a Int)) (! (= (c.not a) (- (- a) 1)) :pattern ((c.not a)))))
(assert (forall ((a Int) (k Int)) (!
  (=> (<= 0 k) (= (c.bit (c.not a) k) (not (c.bit a k))))
  :pattern ((c.bit (c.not a) k)))))
(assert (forall ((a Int) (k Int)) (!
  (=> (c.low k) (= (c.bit (c.to_uint32 a) k) (c.bit a k)))
  :pattern ((c.bit (c.to_uint32 a) k)))))
(assert (forall ((m Int) (x Int) (k Int)) (!
  (and (c.known m k) (=> (<= 0 k) (= (c.bit (c.and m x) k) (and (c.bit m k) (c.bit x k)))))
  :pattern ((c.bit (c.and m x) k)))))
(assert (forall ((m Int) (x Int) (k Int)) (!
  (and (c.known m k) (=> (<= 0 k) (= (c.bit (c.or m x) k) (or (c.bit m k) (c.bit x k)))))
  :pattern ((c.bit (c.or m x) k)))))
(assert (forall ((m Int) (x Int)) (!
  (and (=> (<= 0 m) (<= 0 (c.and m x) m)) (=> (<= 0 x) (<= 0 (c.and m x) x)))
  :pattern ((c.and m x)))))
(assert (forall ((m Int) (x Int)) (!
  (=> (and (c.is32 m) (c.is32 x))
      (and (c.is32 (c.or m x)) (<= (c.max m x) (c.or m x) (+ m x))))
  :pattern ((c.or m x)))))
(assert (forall ((m Int) (x Int)) (!
  (=> (and (<= 0 m) (< m 16384)) (= (c.and m x)
      (+ (c.both m x 0) (c.both m x 1) (c.both m x 2) (c.both m x 3) (c.both m x 4)
         (c.both m x 5) (c.both m x 6) (c.both m x 7) (c.both m x 8) (c.both m x 9)
         (c.both m x 10) (c.both m x 11) (c.both m x 12) (c.both m x 13))))
  :pattern ((c.and m x)))))
(assert (forall ((m Int) (x Int) (k Int)) (!
  (=> (and (c.low k) (= (c.and m x) 0) (c.digit m k)) (not (c.bit x k)))
  :pattern ((c.and m x) (c.bit x k)))))

; Flags that are chosen at run time, from these.
(assert (forall ((k Int)) (! (c.known 0 k) :pattern ((c.bit 0 k)))))
(assert (forall ((k Int)) (! (c.known 1 k) :pattern ((c.bit 1 k)))))
(assert (forall ((k Int)) (! (c.known 2 k) :pattern ((c.bit 2 k)))))
(assert (forall ((k Int)) (! (c.known 3 k) :pattern ((c.bit 3 k)))))
(assert (forall ((k Int)) (! (c.known 4 k) :pattern ((c.bit 4 k)))))
(assert (forall ((k Int)) (! (c.known 6 k) :pattern ((c.bit 6 k)))))
(assert (forall ((k Int)) (! (c.known 256 k) :pattern ((c.bit 256 k)))))
(assert (forall ((k Int)) (! (c.known 512 k) :pattern ((c.bit 512 k)))))

; A lock in a bit of its own, beside a number.
(assert (forall ((x Int)) (! (= (c.or 2 x) (ite (c.bit x 1) x (+ x 2))) :pattern ((c.or 2 x)))))
(assert (forall ((x Int)) (!
  (=> (c.is32 x) (= (c.bit x 31) (>= x 2147483648)))
  :pattern ((c.bit x 31)))))
(assert (forall ((x Int)) (!
  (=> (c.is32 x) (= (c.and 2147483648 x) (ite (>= x 2147483648) 2147483648 0)))
  :pattern ((c.and 2147483648 x)))))
(assert (forall ((x Int)) (!
  (=> (c.is32 x) (= (c.and 2147483647 x) (ite (>= x 2147483648) (- x 2147483648) x)))
  :pattern ((c.and 2147483647 x)))))
(assert (forall ((x Int)) (!
  (=> (c.is32 x) (= (c.or 2147483648 x) (ite (>= x 2147483648) x (+ x 2147483648))))
  :pattern ((c.or 2147483648 x)))))

; The top bits of a hash are an index.
(assert (forall ((x Int) (n Int) (k Int)) (!
  (=> (and (<= 0 x) (< x 18446744073709551616) (<= 0 n) (<= 0 k) (= (+ n k) 64))
      (and (<= 0 (c.shr x n)) (< (c.shr x n) (c.shl 1 k))))
  :pattern ((c.shr x n) (c.shl 1 k)))))

; ---- Memory, as WP's theory defines it
(declare-datatypes ((c.addr 0)) (((c.at (c.base Int) (c.offset Int)))))
(declare-fun c.unrelated_le (c.addr c.addr) Bool)
(declare-fun c.unrelated_lt (c.addr c.addr) Bool)
(define-fun c.addr_le ((p c.addr) (q c.addr)) Bool
  (ite (= (c.base p) (c.base q)) (<= (c.offset p) (c.offset q)) (c.unrelated_le p q)))
(define-fun c.addr_lt ((p c.addr) (q c.addr)) Bool
  (ite (= (c.base p) (c.base q)) (< (c.offset p) (c.offset q)) (c.unrelated_lt p q)))
(define-fun c.separated ((p c.addr) (a Int) (q c.addr) (b Int)) Bool
  (or (<= a 0) (<= b 0) (not (= (c.base p) (c.base q)))
      (<= (+ (c.offset q) b) (c.offset p)) (<= (+ (c.offset p) a) (c.offset q))))

; A memory is an array of objects, each an array of cells. So an assignment to one object is no
; concern of a read from another, which Z3 sees at once where the two have names.
(define-sort c.Table () (Array Int Int))
(define-sort c.Ints () (Array Int (Array Int Int)))
(declare-fun c.patch ((Array Int Int) (Array Int Int) Int Int) (Array Int Int))
(assert (forall ((new (Array Int Int)) (old (Array Int Int)) (from Int) (n Int) (o Int)) (!
  (= (select (c.patch new old from n) o)
     (ite (and (<= from o) (< o (+ from n))) (select new o) (select old o)))
  :pattern ((select (c.patch new old from n) o)))))
(define-fun get.c.addr ((m c.Ints) (p c.addr)) Int (select (select m (c.base p)) (c.offset p)))
(define-fun set.c.addr ((m c.Ints) (p c.addr) (v Int)) c.Ints
  (store m (c.base p) (store (select m (c.base p)) (c.offset p) v)))
(define-fun c.havoc ((new c.Ints) (old c.Ints) (p c.addr) (n Int)) c.Ints
  (store old (c.base p) (c.patch (select new (c.base p)) (select old (c.base p)) (c.offset p) n)))
(define-sort c.Addresses () (Array Int (Array Int c.addr)))
(declare-fun c.patch ((Array Int c.addr) (Array Int c.addr) Int Int) (Array Int c.addr))
(assert (forall ((new (Array Int c.addr)) (old (Array Int c.addr)) (from Int) (n Int) (o Int)) (!
  (= (select (c.patch new old from n) o)
     (ite (and (<= from o) (< o (+ from n))) (select new o) (select old o)))
  :pattern ((select (c.patch new old from n) o)))))
(define-fun get.c.addr ((m c.Addresses) (p c.addr)) c.addr
  (select (select m (c.base p)) (c.offset p)))
(define-fun set.c.addr ((m c.Addresses) (p c.addr) (v c.addr)) c.Addresses
  (store m (c.base p) (store (select m (c.base p)) (c.offset p) v)))
(define-fun c.havoc ((new c.Addresses) (old c.Addresses) (p c.addr) (n Int)) c.Addresses
  (store old (c.base p) (c.patch (select new (c.base p)) (select old (c.base p)) (c.offset p) n)))
(define-sort c.Bools () (Array Int (Array Int Bool)))
(declare-fun c.patch ((Array Int Bool) (Array Int Bool) Int Int) (Array Int Bool))
(assert (forall ((new (Array Int Bool)) (old (Array Int Bool)) (from Int) (n Int) (o Int)) (!
  (= (select (c.patch new old from n) o)
     (ite (and (<= from o) (< o (+ from n))) (select new o) (select old o)))
  :pattern ((select (c.patch new old from n) o)))))
(define-fun get.c.addr ((m c.Bools) (p c.addr)) Bool (select (select m (c.base p)) (c.offset p)))
(define-fun set.c.addr ((m c.Bools) (p c.addr) (v Bool)) c.Bools
  (store m (c.base p) (store (select m (c.base p)) (c.offset p) v)))
(define-fun c.havoc ((new c.Bools) (old c.Bools) (p c.addr) (n Int)) c.Bools
  (store old (c.base p) (c.patch (select new (c.base p)) (select old (c.base p)) (c.offset p) n)))
(declare-fun c.region (Int) Int)
(define-fun c.framed ((m c.Addresses)) Bool
  (forall ((b Int) (o Int)) (!
    (=> (<= (c.region b) 0) (<= (c.region (c.base (select (select m b) o))) 0))
    :pattern ((select (select m b) o)))))
