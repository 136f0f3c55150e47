#[inline(never)]
pub fn quietest(levels: &[i16]) -> usize {
    let (mut at, mut least) = (0, i16::MAX);
    for (i, &level) in levels.iter().enumerate() {
        if level < least {
            (at, least) = (i, level);
        }
    }
    at
}

fn main() {
    let is_right = |&count: &usize| {
        let mut levels: Vec<i16> = (0..count).map(|i| (i * 7919 % 1000) as i16).collect();
        let planted = count * 7 / 11;
        (levels[planted], levels[count - 1]) = (-5, -5);
        quietest(&levels) == planted
    };
    println!("{} right", (1..=2000).filter(is_right).count());
}
