//! Lets one item compute a *tile* of a product in its registers: four elements, and four iterations of the loop that joins the
//! grid. Those are its *rows* and *columns*. What they have in common is loaded and checked once.
//!
//! Each instruction runs for all *cells* that it differs in, before the next one does. That is an order that separate items could
//! have had, and each cell's sum takes its steps in turn. All cells take the same branches.
//!
//! A cell beyond the last row or column is *spare*: it repeats the first one's work, and stores nothing. A frame says nothing
//! about other cells, so a launch in which an item gives up is repeated with all cells spare but the first.

use super::Lowering;
use super::rows::Rows;
use crate::Var;
use cranelift_entity::SecondaryMap;
use sunda_ir::{BinaryOp, Block, Cfg, Condition, Counted, Function, Kind, Loop, Loops, Op, Terminator, Value};
use sunda_kernel::Launch;

/// A set of the two ways across a tile.
pub(super) type Axes = u8;
pub(super) const ROW: Axes = 1;
pub(super) const COLUMN: Axes = 2;

const SIDE: usize = 1 << Launch::TILE_SHIFT;
/// The most instructions that the cells may have together.
const MAX_INSTS: usize = 1500;

/// Its row and its column.
pub(super) type Cell = [usize; 2];

/// Without a tile, no value differs between cells.
#[derive(Default)]
pub(super) struct Tile {
    axes: SecondaryMap<Value, Axes>,
    pub exists: bool,
    /// The element of each row but the first.
    elements: Vec<Var>,
    /// For each row and each column but the first: that it is not spare.
    are_real: [Vec<Var>; 2],
}

/// One for each place along these axes.
pub(super) fn cells(axes: Axes) -> impl Iterator<Item = Cell> {
    let [rows, columns] = [ROW, COLUMN].map(|axis| if axes & axis == 0 { 1 } else { SIDE });
    (0..rows).flat_map(move |row| (0..columns).map(move |column| [row, column]))
}

impl Tile {
    /// For a function whose loop with this counter joins the grid.
    pub fn find(
        func: &Function,
        cfg: &Cfg,
        loops: &Loops,
        rows: Rows,
        (id, counted): (Loop, &Counted),
    ) -> Option<Tile> {
        let axes = spread(func, cfg, [rows.counter, counted.counter]);
        let parts_cells = |&block: &Block| match func[block].end {
            Terminator::Branch(condition, _) => axes[condition] != 0,
            _ => false,
        };
        let is_lowered = |block: &&Block| ![rows.test, Some(counted.test)].contains(&Some(**block));
        let insts = || func.insts_in(&cfg.order);
        let is_in_step = !cfg.order.iter().filter(is_lowered).any(parts_cells)
            && axes[counted.start] | axes[counted.limit] == 0
            && !insts().any(|inst| func[inst].op == Op::Random);

        let is_step = |block: &Block| loops.contains(id, *block) && loops.innermost(*block) != Some(id);
        let steps = Vec::from_iter(cfg.order.iter().copied().filter(is_step));
        let shares =
            |axis| func.insts_in(&steps).any(|inst| matches!(func[inst].op, Op::Read(_)) && axes[inst] == axis);
        let size: usize = insts().map(|inst| cells(axes[inst]).count()).sum();
        let is_worth_it = shares(ROW) && shares(COLUMN) && size <= MAX_INSTS;
        (is_in_step && is_worth_it).then(|| Tile { axes, exists: true, ..Tile::default() })
    }

    pub fn axes(&self, value: Value) -> Axes {
        self.axes[value]
    }

    /// The cell whose copy of the value another uses.
    pub fn home(&self, value: Value, [row, column]: Cell) -> Cell {
        [(row, ROW), (column, COLUMN)].map(|(place, axis)| if self.axes[value] & axis == 0 { 0 } else { place })
    }
}

/// Which values follow from the counter of rows, and which from that of columns.
fn spread(func: &Function, cfg: &Cfg, [row, column]: [Value; 2]) -> SecondaryMap<Value, Axes> {
    let mut uses = Vec::new();
    for &block in &cfg.order {
        uses.extend(func[block].insts.iter().flat_map(|&inst| func[inst].args.iter().map(move |&arg| (arg, inst))));
        if let Terminator::Jump(target, args) = &func[block].end {
            uses.extend(args.iter().copied().zip(func[*target].params.iter().copied()));
        }
    }
    let mut axes = SecondaryMap::<Value, Axes>::new();
    (axes[row], axes[column]) = (ROW, COLUMN);
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &(used, user) in &uses {
            has_changed |= axes[used] & !axes[user] != 0;
            axes[user] |= axes[used];
        }
    }
    axes
}

impl Lowering<'_> {
    /// The current cell's.
    pub(super) fn element(&self) -> Var {
        self.cell[0].checked_sub(1).map_or(self.item.element, |row| self.tile.elements[row])
    }

    /// Gives the counter of rows its value in each.
    pub(super) fn start_rows(&mut self, counter: Value) {
        let count = self.launch_field(Kind::I32, Launch::ARGS);
        for row in 1..SIDE {
            let element = self.code.binary_imm(BinaryOp::Add, self.item.element, row as i64);
            let is_within = self.code.compare(Condition::Below, element, count);
            let element = self.add_cell([row, 0], is_within, [element, self.item.element], counter);
            self.tile.elements.push(element);
        }
    }

    /// The same for the loop that joins the grid, at the start of each of its rounds.
    pub(super) fn start_columns(&mut self, counted: &Counted) {
        let first = self.var(counted.counter);
        for column in 1..SIDE {
            let distance = self.code.binary_imm(BinaryOp::Mul, self.item.gap, column as i64);
            let is_within = self.is_within(counted, counted.counter, distance);
            let distance = self.code.convert(self.code.kind(first), distance);
            let counter = self.code.binary(BinaryOp::Add, first, distance);
            self.add_cell([0, column], is_within, [counter, first], counted.counter);
        }
    }

    /// Gives the counter the first of the values, or the second if the cell is spare.
    fn add_cell(&mut self, cell: Cell, is_within: Var, [own, first]: [Var; 2], counter: Value) -> Var {
        let zero = self.code.constant(Kind::I32, 0);
        let has_tiles = self.code.compare(Condition::Lt, zero, self.item.tile_shift);
        let is_real = self.code.binary(BinaryOp::And, has_tiles, is_within);
        self.tile.are_real[usize::from(cell[0] == 0)].push(is_real);
        let chosen = self.code.compute(self.code.kind(own), Op::Select, &[is_real, own, first]);
        self.in_cell(cell, |this| this.assign(counter, chosen));
        chosen
    }

    pub(super) fn in_cell<T>(&mut self, cell: Cell, lower: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.cell, cell);
        let lowered = lower(self);
        self.cell = before;
        lowered
    }

    /// What the current cell does unless it is spare.
    pub(super) fn if_real(&mut self, lower: impl FnOnce(&mut Self)) {
        let conditions = self.cell.iter().zip(&self.tile.are_real);
        let conditions = Vec::from_iter(conditions.filter_map(|(place, all)| Some(all[place.checked_sub(1)?])));
        let Some(is_real) = self.code.all(conditions) else { return lower(self) };
        let after = self.code.require(is_real);
        lower(self);
        self.code.go_on_at(after);
    }
}
