//! A launch that copies and commits for itself. If its data is too much, it runs only a *batch* of the first elements.

use super::Queue;
use super::launcher::{self, Launcher};
use super::workspace::Workspace;
use crate::grid;
use crate::image::{Graph, Image, Shortage};
use sunda_device::{Call, Discarded};
use sunda_host::Ran;
use sunda_reason::Reason;

/// The elements are halved for as long as that leaves no more than this part of what they need.
const WORTH_HALVING: f64 = 0.9;

enum Failure {
    Short(Shortage),
    Other(Discarded),
}

/// # Safety
/// As for [`Call::run`].
pub(super) unsafe fn run<Q: Queue>(
    workspace: &mut Workspace<Q>,
    code: &Q::Code,
    call: &mut Call,
) -> Result<Ran, Discarded> {
    let mut elements = call.elements();
    launcher::admit(call, elements, workspace.queue.threads())?;
    let mut last_shortage: Option<Shortage> = None;
    loop {
        // SAFETY: the caller vouches for the call.
        let outcome = unsafe { run_batch(workspace, code, call, elements) };
        workspace.count_copies(call.usage);
        let shortage = match outcome {
            Ok(ran) => return Ok(ran),
            Err(Failure::Short(shortage)) => shortage,
            Err(Failure::Other(discarded)) => {
                workspace.recover_from(&discarded);
                return Err(discarded);
            }
        };
        workspace.reset();
        let is_stuck =
            |last: Shortage| last.reason == shortage.reason && shortage.need as f64 >= WORTH_HALVING * last.need as f64;
        if elements == 1 || last_shortage.is_some_and(is_stuck) {
            return Err(shortage.reason.into());
        }
        last_shortage = Some(shortage);
        elements = elements.div_ceil(2);
    }
}

unsafe fn run_batch<Q: Queue>(
    workspace: &mut Workspace<Q>,
    code: &Q::Code,
    call: &mut Call,
    elements: u32,
) -> Result<Ran, Failure> {
    let mut graph = Graph::default();
    // SAFETY: the caller vouches for the call.
    unsafe { graph.walk(call, Some(elements)) }.map_err(Failure::Short)?;
    let image = Image::of_all(&graph).map_err(Failure::Short)?;
    let need = image.size + launcher::bytes_by_element(call, elements);
    // SAFETY: as above, and the image is of the walk.
    unsafe { run_image(workspace, code, call, &mut graph, &image, elements) }.map_err(|discarded| match discarded {
        Discarded::Because(reason @ Reason::GpuMemory) => Failure::Short(Shortage { reason, need }),
        other => Failure::Other(other),
    })
}

unsafe fn run_image<Q: Queue>(
    workspace: &mut Workspace<Q>,
    code: &Q::Code,
    call: &mut Call,
    graph: &mut Graph,
    image: &Image,
    elements: u32,
) -> Result<Ran, Discarded> {
    let grain_shift = grid(call.kernel).grain_shift;
    let can_use_frames = call.tolerated_exits.is_some() && !grid(call.kernel).is_loop;
    let mut may_share = true;
    // SAFETY: the caller vouches for all, and a kernel stores and marks only places that the objects have.
    unsafe {
        let ran = loop {
            workspace.copy_in(image, graph, call.host, 0)?;
            workspace.add_marks(image, grain_shift)?;
            let mut launcher = Launcher::new(code, call, workspace, graph, image);
            launcher.may_share = may_share;
            match launcher.run(elements) {
                Err(_) if launcher.was_too_wide && can_use_frames => may_share = false,
                outcome => break outcome?,
            }
        };
        workspace.commit(image, graph, call.host)?;
        Ok(ran)
    }
}
