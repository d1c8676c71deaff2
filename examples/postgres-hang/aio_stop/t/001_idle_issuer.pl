# A backend that starts to wait for another's read before it is submitted must
# get its block even if the issuer then goes idle.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(time usleep);

plan skip_all => 'this server has no io_uring'
  unless check_pg_config('#define USE_LIBURING 1');

# What is awaited takes milliseconds.
my $patience_seconds = 10;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf('postgresql.conf', "io_method = io_uring\nautovacuum = off");
$node->start;
$node->safe_psql(
	'postgres', q{
	CREATE EXTENSION pg_buffercache;
	CREATE TABLE t AS SELECT n, lpad('', 950) FROM generate_series(1, 1000) n;
	VACUUM FREEZE t});

my $gate = $node->basedir . '/gate';
my $issuer = $node->background_psql('postgres');
my $waiter = $node->background_psql('postgres');
my $waiter_pid = $waiter->query_safe('SELECT pg_backend_pid()');
$issuer->query_safe(
	"LOAD 'aio_stop'; SET aio_stop.gate = '$gate'; SET log_min_messages = debug5"
);

sub soon
{
	my ($test) = @_;
	my $deadline = time + $patience_seconds;
	until ($test->())
	{
		return 0 if time > $deadline;
		usleep(10_000);
	}
	return 1;
}

sub waiter_soon_has
{
	my ($condition) = @_;
	my $query = "SELECT $condition FROM pg_stat_activity WHERE pid = $waiter_pid";
	return soon(sub { $node->safe_psql('postgres', $query) eq 't' });
}

sub begin_query
{
	my ($session, $query) = @_;
	$session->query_until(qr/begun/, "\\echo begun\n$query;\n");
}

# Leaves the issuer stopped in $query, before a read of cold blocks gets to $state.
sub stop_issuer
{
	my ($query, $state, $skip) = @_;

	# The first run brings in the catalogs, whose reads would be counted too.
	# It commits, so as to leave no read in flight, which could not be evicted.
	$issuer->query_safe("BEGIN; DECLARE c CURSOR FOR TABLE t; $query; COMMIT");
	$node->safe_psql('postgres', "SELECT pg_buffercache_evict_relation('t')");
	$issuer->query_safe(
		"BEGIN; DECLARE c CURSOR FOR TABLE t; SET aio_stop.state = '$state';
		 SET aio_stop.skip = $skip; SET aio_stop.stops = 1");
	begin_query($issuer, $query);
	soon(sub { -l $gate }) or die "the issuer did not stop before $state";
}

for my $case (
	[ 'DEFINED', 'BufferIo', 'SELECT 1', 'idles' ],
	[ 'SUBMITTED', 'AioIoCompletion', 'SELECT 1', 'idles' ],
	[ 'SUBMITTED', 'AioIoCompletion', 'ROLLBACK', 'has rolled back' ])
{
	my ($state, $wait_event, $last_command, $manner) = @$case;

	# The cursor waits for its first read. The second is look-ahead, and is left in flight.
	stop_issuer('MOVE 1 IN c', $state, 1);
	begin_query($waiter, 'SELECT count(*) FROM t');
	waiter_soon_has("wait_event = '$wait_event'")
	  or die "the waiter did not sleep in $wait_event";
	unlink $gate;
	$issuer->query_safe($last_command);

	ok(waiter_soon_has("state = 'idle'"),
		"a waiter that arrives before $state finishes while the issuer $manner");

	# If it has hung, a third session's scan frees it.
	$node->safe_psql('postgres', 'SELECT count(*) FROM t');
	$issuer->query_safe('COMMIT') if $last_command ne 'ROLLBACK';
	like($waiter->query_safe('SELECT 1'), qr/^1000$/m, 'it counts every row');
}

# A fetch by ctid reads with PGAIO_HF_SYNCHRONOUS, so no ring will have its completion.
my $fetch = "SELECT n FROM t WHERE ctid = '(3,1)'";
stop_issuer("SET LOCAL enable_seqscan = off; $fetch", 'COMPLETED_IO', 0);
begin_query($waiter, "SET enable_seqscan = off; $fetch");
ok( waiter_soon_has("wait_event = 'AioIoCompletion'"),
	'a waiter on a synchronous read sleeps, and does not spin');
unlink $gate;

$_->quit for $issuer, $waiter;
$node->stop;
done_testing();
