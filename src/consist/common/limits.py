"""Every size limit, so that absurd input is refused before it costs time or memory."""

FILE_BYTES = 250_000  # of a config
NESTING = 20  # levels of lists and mappings in a config
YAML_VALUES = 100_000  # after aliases are expanded
FORMULA_LENGTH = 4000  # characters
FORMULA_DEPTH = 150  # levels of a formula's tree, well within Python's limit on recursion
D = 1000
M = 10**18  # it fits a 64-bit integer
K = 10**36  # cuts: m² at the largest m
K_SAMPLED = 10**12  # beyond it, cells get narrower than the tree kernels' lattice
LIFETIME = 10**36
LIFETIME_SAMPLED = 10**6
DEPTH = 119  # of a balanced tree, which then has about K leaves
DEPTH_SAMPLED = 32  # every cut is on the tree kernels' lattice
N_TREES = 100_000
N_TREES_INTEGRATED = 2000  # under 0-1 loss the cells engine factors an n × n matrix for each point
TEST_POINTS = 2**24
REPLICATES = 10**6  # of one curve at one m
SWEEP_VALUES = 1000  # in one list or range
CURVES = 1000
POINTS = 20_000  # curves × values of m
TOTAL_REPLICATES = 2 * 10**6  # their records are held in memory
