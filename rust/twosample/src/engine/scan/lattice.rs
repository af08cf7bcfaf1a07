//! Sets of rows that are built from cells and from each other, so that they share their counts.

use std::ops::{Add, Range};

use crate::Result;
use crate::exec::{Run, memory};

pub(super) const WHAT: &str = "the sets of rows";

#[derive(Clone)]
pub(super) enum Node {
    /// The rows of some consecutive cells.
    Cells(Range<usize>),
    /// Two earlier nodes that share no row.
    Union(usize, usize),
}

pub(crate) struct Lattice {
    /// The rows before each cell, and last all of them.
    pub(super) starts: Vec<usize>,
    pub(super) nodes: Vec<Node>,
    pub(super) sizes: Vec<usize>,
    /// The nodes that are scanned, each with its prior weight up to a factor.
    pub(super) scanned: Vec<(usize, f64)>,
    /// The sizes that are worth scanning.
    worthwhile: Range<usize>,
}

impl Lattice {
    /// With no sets yet, on cells of these sizes.
    pub fn new(
        cells: impl Iterator<Item = usize>,
        worthwhile: Range<usize>,
        run: Run,
    ) -> Result<Self> {
        let starts = running_totals(cells, run)?;
        Ok(Self { starts, nodes: Vec::new(), sizes: Vec::new(), scanned: Vec::new(), worthwhile })
    }

    pub fn cell_count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn rows_in(&self, cells: Range<usize>) -> usize {
        self.starts[cells.end] - self.starts[cells.start]
    }

    pub fn size(&self, node: usize) -> usize {
        self.sizes[node]
    }

    pub fn is_worthwhile(&self, size: usize) -> bool {
        self.worthwhile.contains(&size)
    }

    pub fn is_empty(&self) -> bool {
        self.scanned.is_empty()
    }

    /// A new node, of these cells.
    pub fn cells(&mut self, cells: Range<usize>) -> usize {
        self.push(Node::Cells(cells.clone()), self.rows_in(cells))
    }

    /// A new node, of one that may be there and another.
    pub fn union(&mut self, earlier: Option<usize>, node: usize) -> usize {
        earlier.map_or(node, |other| {
            self.push(Node::Union(other, node), self.size(other) + self.size(node))
        })
    }

    /// Has the node scanned, if its size is worthwhile.
    pub fn scan(&mut self, node: usize, weight: f64) {
        if self.is_worthwhile(self.size(node)) {
            self.scanned.push((node, weight));
        }
    }

    /// Has the node scanned however few rows it has, for other rows may fill it.
    pub fn scan_anyway(&mut self, node: usize) {
        self.scanned.push((node, 1.0));
    }

    /// The number of nodes that are scanned.
    pub fn set_count(&self) -> usize {
        self.scanned.len()
    }

    pub fn cells_of_set(&self, set: usize) -> Vec<usize> {
        self.cells_of(self.scanned[set].0).into_iter().flatten().collect()
    }

    /// How many of some other rows each scanned node has, from how many each cell has.
    pub fn counts_of_sets(
        &self,
        cells: impl Iterator<Item = usize>,
        run: Run,
    ) -> Result<Vec<usize>> {
        let counts = self.counts(cells, run)?;
        memory::collect(WHAT, self.scanned.iter().map(|&(node, _)| counts[node]), run)
    }

    /// The same for every node.
    pub(super) fn counts(
        &self,
        cells: impl Iterator<Item = usize>,
        run: Run,
    ) -> Result<Vec<usize>> {
        let before = running_totals(cells, run)?;
        self.totals::<usize>(|cells| before[cells.end] - before[cells.start], run)
    }

    fn push(&mut self, node: Node, size: usize) -> usize {
        self.nodes.push(node);
        self.sizes.push(size);
        self.nodes.len() - 1
    }

    /// The runs of cells that make up a node.
    pub(super) fn cells_of(&self, node: usize) -> Vec<Range<usize>> {
        let (mut runs, mut waiting) = (Vec::new(), vec![node]);
        while let Some(node) = waiting.pop() {
            match &self.nodes[node] {
                Node::Cells(cells) => runs.push(cells.clone()),
                &Node::Union(a, b) => waiting.extend([a, b]),
            }
        }
        runs
    }

    /// Each node's total, from that of any range of cells.
    pub(super) fn totals<T>(&self, of_cells: impl Fn(Range<usize>) -> T, run: Run) -> Result<Vec<T>>
    where
        for<'t> &'t T: Add<Output = T>,
    {
        let mut totals: Vec<T> = memory::with_capacity(WHAT, self.nodes.len(), run)?;
        for node in &self.nodes {
            totals.push(match node {
                Node::Cells(cells) => of_cells(cells.clone()),
                &Node::Union(a, b) => &totals[a] + &totals[b],
            });
        }
        Ok(totals)
    }
}

/// 0, and then the total after each count.
fn running_totals(counts: impl Iterator<Item = usize>, run: Run) -> Result<Vec<usize>> {
    let totals = counts.scan(0, |total, count| {
        *total += count;
        Some(*total)
    });
    memory::collect(WHAT, std::iter::once(0).chain(totals), run)
}

/// A lattice, with the rows of its cells.
pub(crate) struct Sets {
    pub lattice: Lattice,
    /// Cell by cell.
    pub rows: Vec<u32>,
}

impl Sets {
    /// With no sets yet, from each row's cell. A row whose cell is `count` or more is in none.
    pub fn of_cells(
        cells: &[u32],
        count: usize,
        worthwhile: Range<usize>,
        run: Run,
    ) -> Result<Self> {
        let placed = || cells.iter().zip(0..).filter(|&(&cell, _)| (cell as usize) < count);
        let mut sizes = memory::zeros::<usize>(WHAT, count, run)?;
        placed().for_each(|(&cell, _)| sizes[cell as usize] += 1);
        let lattice = Lattice::new(sizes.iter().copied(), worthwhile, run)?;

        let mut rows = memory::zeros(WHAT, lattice.starts[count], run)?;
        let mut next = sizes;
        next.copy_from_slice(&lattice.starts[..count]);
        for (&cell, row) in placed() {
            rows[next[cell as usize]] = row;
            next[cell as usize] += 1;
        }
        Ok(Self { lattice, rows })
    }

    pub(super) fn rows_of(&self, cells: Range<usize>) -> &[u32] {
        &self.rows[self.lattice.starts[cells.start]..self.lattice.starts[cells.end]]
    }

    /// Calls `visit` with each of a node's rows.
    pub(super) fn each_row(&self, node: usize, mut visit: impl FnMut(usize)) {
        for cells in self.lattice.cells_of(node) {
            self.rows_of(cells).iter().for_each(|&row| visit(row as usize));
        }
    }
}
